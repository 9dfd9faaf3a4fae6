"""A few lines of MeCab source dictionary, with a matrix that is not square."""

FILES = {
    "dicrc": "cost-factor = 100\nconfig-charset = {charset}\n"
    "bos-feature = BOS/EOS,*,*,*,*,*,*,*,*\n"
    "node-format-short = %pS%m/%f[0]/%F-[0,1,2]:%ps-%pe\\s\nunk-format-short = ?%M\\s\n"
    "eos-format-short = |\\n\n",
    "char.def": "DEFAULT 0 1 0\nSPACE 0 1 0\nKANJI 0 0 2\nHIRAGANA 0 1 2\nALPHA 1 1 0 # Latin\n"
    "0x0020 SPACE\n0x0061..0x007A ALPHA\n0x3041..0x309F HIRAGANA\n0x4E00..0x9FA5 KANJI\n",
    "unk.def": "".join(
        f"{name},1,1,{cost},名詞,一般,*,*,*,*,*\n"
        for name, cost in {
            "DEFAULT": 900,
            "SPACE": 900,
            "KANJI": 800,
            "HIRAGANA": 900,
            "ALPHA": 500,
        }.items()
    ),
    "matrix.def": "2 3\n0 0 0\n0 1 10\n0 2 200\n1 0 30\n1 1 150\n1 2 -40\n",
    "words.csv": "".join(
        f"{word},{ids},{cost},{tag},*,*,*,*,{lemma},{reading},{reading}\n"
        for word, ids, cost, tag, lemma, reading in [
            ("犬", "1,1", 300, "名詞,一般", "犬", "イヌ"),
            ("猫", "1,1", 300, "名詞,一般", "猫", "ネコ"),
            ("にわ", "1,1", 300, "名詞,一般", "庭", "ニワ"),
            ("にわとり", "1,1", 650, "名詞,一般", "鶏", "ニワトリ"),
            ("とり", "1,1", 300, "名詞,一般", "鳥", "トリ"),
            ("に", "2,0", 200, "助詞,格助詞", "に", "ニ"),
            ("と", "2,0", 200, "助詞,格助詞", "と", "ト"),
            ("わ", "2,0", 400, "助詞,終助詞", "わ", "ワ"),
            ('","', "2,0", 100, "記号,読点", '","', "テン"),
        ]
    ),
    "rewrite.def": "[unigram rewrite]\n*,*,*,*,*,*,* $1,$2,$7\n"
    "[left rewrite]\n(助詞|記号) 機能\n* $1\n[right rewrite]\n(助詞|記号) BOS/EOS\n* $1\n",
    "left-id.def": "0 BOS/EOS\n1 名詞\n2 機能\n",
    "right-id.def": "0 BOS/EOS\n1 名詞\n",
    "feature.def": "UNIGRAM U:%F[0]\nUNIGRAM W:%F[0]/%F?[2]\nUNIGRAM T:%t\nBIGRAM B:%L[0]/%R[0]\n",
    "COPYING": "Free to use.\n",
}


def write_dictionary(folder, charset="utf-8", **changes):
    """Write the sources into a new folder. `changes` give other texts for some files."""
    folder.mkdir()
    for name, text in (FILES | changes).items():
        (folder / name).write_text(text.replace("{charset}", charset), encoding=charset)
    return folder


def write_dictionary_for_mecab(folder):
    """Write sources in EUC-JP that MeCab's own compiler accepts."""
    square_matrix = FILES["matrix.def"].replace("2 3", "3 3", 1)  # MeCab swaps the two sizes.
    write_dictionary(folder, "euc-jp", **{"matrix.def": square_matrix})
    for name in ("feature.def", "left-id.def", "right-id.def"):
        (folder / name).unlink()
    return folder
