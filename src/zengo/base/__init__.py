"""What every other package shares.

- Data: `arrays` for ragged arrays, `strings` for packed strings, `labels` and `partial_labels`.
- Strings in bulk: `text_hashes` hashes them and a `key_table` numbers the hashes. `joining` makes
  one text of them, and `json_columns` spells them for JSON.
- Kernels: `jit` compiles them, `simd` gives them vectors, `interleaving` puts a sequence in each
  lane, and `kernel_cache` keeps them, by their `fingerprint`.
- `parallel` runs work on threads or on Dask.
- What users pass: `options` declares options, `checks`, `array_checks` and `sequences` check
  arguments, and `errors` has what they raise.
- Files: `modelfile` and its `migrations`; `writing` and `folders` write whole or not at all.
- Small tools: `imports`, `lazy`, `process` and `finite`.
"""
