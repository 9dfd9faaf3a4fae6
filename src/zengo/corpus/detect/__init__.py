"""The guesses about a file that formats share. A format asks here, and then only parses.

A guess rests on evidence in the head of the file. Where that is weak, the file is refused with
the name of an option that settles the matter.

- Any delimited file: `dialects` finds its separator and `headers` its header. `sheet` then has its
  rows, with `profiles` and `comparisons` of its columns, and `names` for what those are called.
- A token on each line: `roles` says what each column is, and `line_kinds` what each line is.
- A text on each line: `sentence_rows` and `labelled_texts`.
- Records with keys, as in JSON: `keys` and `offsets`.
- Others: `treebanks` for CoNLL-U, `standoff` for brat's folders, and `lexicons`.
"""
