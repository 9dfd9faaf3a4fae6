"""A few analysed Japanese sentences, in each format of gold corpus."""

NOUN = "名詞,一般"
PARTICLE = "助詞,格助詞"
VERB = "動詞,自立"
#: Each word and its tag. The miniature dictionary lacks two of the words.
SENTENCES = [
    [("にわ", NOUN), ("とり", NOUN), ("と", PARTICLE), ("犬", NOUN)],
    [("猫", NOUN), ("に", PARTICLE), ("にわ", NOUN), ("とり", NOUN)],
    [("大図書館", NOUN), ("に", PARTICLE), ("猫", NOUN)],
    [("犬", NOUN), ("ほえる", VERB)],
]
KNP = """# S-ID:1
* 1D
+ 1D <NE:LOCATION:京都>
京都 きょうと 京都 名詞 6 地名 4 * 0 * 0 NIL
に に に 助詞 9 格助詞 1 * 0 * 0 NIL
* -1D
+ -1D
行く いく 行く 動詞 2 * 0 子音動詞カ行促音便形 3 基本形 2 NIL
* * * 特殊 1 記号 5 * 0 * 0 NIL
EOS
* -1D
+ -1D
山田 やまだ 山田 名詞 6 人名 5 * 0 * 0 NIL <NE:PERSON:head>
太郎 たろう 太郎 名詞 6 人名 5 * 0 * 0 NIL <NE:PERSON:tail>
\u3000 \u3000 \u3000 特殊 1 空白 6 * 0 * 0 NIL
EOS
"""

_IPADIC_TAG_FIELDS = 6


def as_mecab(sentences):
    """Return sentences as MeCab writes them with IPADIC. Each word is its own lemma."""
    lines = []
    for sentence in sentences:
        for word, tag in sentence:
            fields = tag.split(",")
            fields += ["*"] * (_IPADIC_TAG_FIELDS - len(fields))
            lines.append(f"{word}\t{','.join(fields)},{word}\n")
        lines.append("EOS\n")
    return "".join(lines)


def as_conllu(sentences):
    """Return sentences as CoNLL-U, with no lemmas."""
    lines = []
    for sentence in sentences:
        for number, (word, tag) in enumerate(sentence, 1):
            xpos = tag.replace(",", "-")
            lines.append(f"{number}\t{word}\t_\tX\t{xpos}\t_\t0\tdep\t_\tSpaceAfter=No\n")
        lines.append("\n")
    return "".join(lines)


def write_corpus(path, sentences, as_text=as_mecab):
    path.write_text(as_text(sentences), encoding="utf-8")
    return path
