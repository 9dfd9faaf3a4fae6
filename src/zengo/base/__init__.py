"""What every other package shares.

- Data: `arrays` for ragged arrays, `strings` for packed strings, `labels` and `partial_labels`.
- Kernels: `jit` compiles them, `simd` gives them vectors, and `kernel_cache` keeps them, by their
  `fingerprint`.
- `parallel` runs work on threads or on Dask.
- What users pass: `options` declares options, `checks`, `array_checks` and `sequences` check
  arguments, and `errors` has what they raise.
- Files: `modelfile` and its `migrations`; `writing` and `folders` write whole or not at all.
- Small tools: `imports`, `lazy`, `process` and `finite`.
"""
