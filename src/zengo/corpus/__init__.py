"""Corpora: reading, recognising, tokenising, checking and converting them.

Each of these imports only from those that are listed after it:

- `reading`, `checking` and `converting` have the public functions.
- `layers` deals a table's overlapping spans into layers of labels.
- `loading` opens what a user names, and gathers its parsed chunks.
- `formats` has a file for each format, and `resources` reads the files that are no corpus.
- `detect` has the guesses that formats share.
- `read_options` is all that a format is told, and `parsed_document` what it is given to write.
- `tokenising` turns texts with spans into labelled tokens.
- `parsed_chunk`, `table`, `frames`, `sentence` and `document` hold the data.
- `options` declares what a user can set, and `registry` lists the formats.
- `io` handles files and their bytes, and `text` characters and words.

A file is read as chunks, each a stretch of whole sentences. A format parses a chunk into a table of
tokens or into records. A record is one item of a file: a sentence, or a document with spans. A
shard is a range of a corpus's sentences that one worker is given.
"""
