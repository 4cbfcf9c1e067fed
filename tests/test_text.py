"""Test that CER is 0 for equivalent written forms, and positive for different speech."""

from itertools import product

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from elvc.metrics.cer import count_character_errors, split_spoken_tokens
from elvc.report.page import mark_errors
from elvc.text.lexicon import look_up_pronunciations
from elvc.text.normalisation import expand_transcript, normalise_transcript

EUROPEAN_LANGUAGES = "be ca cs cy da de en eo es fi fr hu is it lt lv nl no pl pt ro ru sk sl sr sv tr uk"
LANGUAGES = [*EUROPEAN_LANGUAGES.split(), "ja", "zh"]

# Each line is a language, a written form, and forms to compare it with.
EQUIVALENT = """
en | <NOISE> HE SAID YES [laughter] | he said yes | He said yes. (coughs) | [BLANK_AUDIO] he said <unk> yes *sighs*
en | <SPOKEN_NOISE> go [door slams] {breath} !SIL [clears throat] <NON_SPEECH> | go | ♪ go ♪ [upbeat music]
en | I like (music) | I like music
en | in 1994 | in nineteen ninety-four | in one thousand nine hundred ninety four | in nineteen hundred and ninety four
en | 1905 1900 2005 2024 | nineteen oh five nineteen hundred two thousand and five twenty twenty four
en | the 1990s and '80s | the nineteen nineties and eighties
en | 3.5 | three point five | three and a half
en | 0.05 | zero point zero five | point oh five | nought point nought five | .05
en | 50% | fifty percent | fifty per cent | 50 percent
en | 21st 102nd | twenty first one hundred second | twenty-first hundred and second
en | May 3 | May third | May 3rd | May the third
en | Jan. 3 | January third
en | $3.50 | three dollars and fifty cents | three fifty | three dollars fifty
en | $1 £0.20 €2.5 million | a dollar twenty pence two point five million euros
en | $1,200 | twelve hundred dollars | one thousand two hundred dollars | 1200 dollars
en | 3:30 p.m. | three thirty pm | half past three PM | 3.30pm
en | 7:05 9:00 8:45 | seven oh five nine o'clock quarter to nine
en | 1/2 3/4 2/3 | a half three quarters two thirds | ½ ¾ ⅔
en | 1½ | one and a half | 1 1/2
en | 24/7 | twenty four seven
en | it is -5°C | it is minus five degrees Celsius | it is negative five degrees
en | pages 3-5 of COVID-19 | pages three to five of covid nineteen
en | 1,000,000 | a million | one million | 1 000 000 | 1000000
en | 105 | a hundred and five | one hundred five | one oh five | one zero five
en | call 555-0199 | call five five five oh one nine nine | call triple five zero one double nine
en | 007 | double oh seven | zero zero seven
en | ٢٥ २५ | twenty five twenty five
en | Mr. & Mrs. Day, Dr. No, No. 5 St. John St. | mister and missus day doctor no number five saint john street
en | 5 km | five kilometres | 5 kilometers | five km
en | $5m | five million dollars | $5,000,000 | $5 million
en | 1.5 million | 1,500,000 | one and a half million | one million five hundred thousand
en | $5-10 | five to ten dollars
en | 2+2=4 | two plus two equals four
en | a@b.com | a at b dot com
en | 2.50 and 0.5 | two point five and a half
en | 120,305 | one hundred and twenty thousand three hundred five | a hundred twenty thousand three hundred and five
en | Henry VIII in World War II | Henry the eighth in world war two
en | <breath2> yes [speaking in foreign language] | yes
zh | 1.5万 | 15000 | 一万五千 | 一点五万
zh | 10-20% | 百分之十到二十 | 百分之十到百分之二十
zh | 二○○八年 | 2008年
ja | 万一 | まんいち
ja | 3〜5 | さんからご
de | 1,5 | anderthalb
fr | XIXe, 71 et 92 | dix-neuvième septante et un et nonante-deux
pl | 2. i 3. | drugiego i trzecie
ru | 1,5 | полтора
sr | 5 ljudi | пет људи
zh | 兩個 | 2个 | 二个
zh | 2200元 | 两千两百元 | 二千二百元 | 兩千二元 | ¥2,200
zh | 1994年 | 一九九四年 | 一千九百九十四年
zh | 2008年 | 二〇〇八年 | 二零零八年
zh | 50%和3.5和-3 | 百分之五十和三点五和负三
zh | 100% | 百分之百 | 百分之一百
zh | 打110 | 打幺幺零 | 打一一零 | 打一百一十
zh | 2:30 | 两点半 | 兩點三十分
zh | 1/3 | 三分之一
zh | 3-5天 | 三到五天
zh | ¥3.50 | 三块五 | 三元五角
zh | 好（笑）【音樂】[噪音] | 好
zh | 甚麼衞生多麼 | 什么卫生多么
ja | 私は今日学校へ行きます | わたしはきょうがっこうへいきます | ワタシハキョウガッコウヘイキマス
ja | 鉛筆を3本買った | えんぴつをさんぼんかった | 鉛筆を三本買った
ja | 1人と2人と4人 | ひとりとふたりとよにん | 一人と二人と四人
ja | 4月1日と20日と3日間 | しがつついたちとはつかとみっかかん | 四月一日と二十日と三日間
ja | 1つ6匹10分 | ひとつろっぴきじゅっぷん | 一つ六匹十分
ja | 2024年 | 二〇二四年 | 二千二十四年 | にせんにじゅうよねん
ja | 35,000円 | 3万5千円 | 三万五千円 | ¥35000 | さんまんごせんえん
ja | 3.14と50%と1/3 | さんてんいちよんとごじゅっぱーせんととさんぶんのいち | 三点一四と五十パーセントと三分の一
ja | 7:30 | 七時半 | しちじさんじゅっぷん | しちじはん
ja | 子供（笑）が分かる[音楽] | 子どもがわかる
de | 1.000 | tausend | eintausend | 1 000 | 1000 | 1'000
de | 3,5 % | drei Komma fünf Prozent | dreieinhalb Prozent
de | am 3. Mai 1994 | am dritten Mai neunzehnhundertvierundneunzig
de | 1 Frau & Dr. Weiß | eine Frau und Doktor Weiss
de | 14:30 Uhr | vierzehn Uhr dreißig | halb drei | 14.30 Uhr
de | 2,50 € | zwei Euro fünfzig | zwei Euro und fünfzig Cent
de | 3/4 | drei Viertel
de | für 5 Müller [Musik] | fuer fünf Mueller
fr | 21 femmes, la 1re | vingt et une femmes la première
fr | 1 000,25 | mille virgule vingt-cinq | mille virgule deux cinq
fr | M. Cœur à 15h30 (rires) | monsieur coeur à quinze heures trente
es | 21 años, 200 casas, 1.ª | veintiún años doscientas casas primera
es | -3,5 % | menos tres coma cinco por ciento
it | 1° e 10% | primo e dieci per cento
pt | 2 casas, R$ 16 | duas casas dezesseis reais
nl | 1 en 2e in 1994 | een en tweede in negentienvierennegentig
sv | 1994 | nittonhundranittiofyra
da | 1000 kr | tusind kroner
pl | 2 kobiety, -5% | dwie kobiety minus pięć procent
pl | w 1994 roku | w tysiąc dziewięćset dziewięćdziesiątym czwartym roku
cs | 2,5 % | dvě celé pět procenta
ru | ещё 2 книги | еще две книги
ru | в 1994 году | в тысяча девятьсот девяносто четвертом году | в 1994-м году
ru | 3,5 % | три целых пять десятых процента | три с половиной процента
uk | 2 книги | дві книги
fi | 3 talossa | kolmessa talossa
ro | şi ţara | și țara
tr | %50 IŞIK İyi | yüzde elli ışık iyi
"""
DIFFERENT = """
en | he said yes | he said yes [no thanks] | he said yes (no) | he said yes <no> | he said [music]
en | he said (twice) yes | he said yes
en | he [really] likes <red> cars | he likes red cars | he really likes cars
en | <NOISE> yes | noise yes
en | yes [the noise was gone] | yes
en | 1994 | 1995 | nineteen ninety five | 1949 | 994
en | 3.5 | 35 | 3.6 | 3.05 | three five | 3,500
en | 1,000 | 1.000 | 100 | one
en | -5 | 5 | five
en | 50% | 50 | 15% | $50
en | $5 | £5 | 5
en | 3rd | 3 | three
en | 1/2 | 12 | 1/3 | 2/1 | 1.2
en | 3:30 | 3:13 | half past four
en | Mr. Day | Mrs. Day | Dr. Day
de | 1.000 | 1,000 | eins
en | yes [noise 25] | yes
en | .5.6 VV | .5.7 VV
en | $5m | $5bn | $5 | $50,000
en | Henry VIII | Henry VII | Henry the seventh
sv | 20000 | 21000
be | 70 | 80
zh | 12 | 十两 | 21 | 二十
zh | 101 | 一百一 | 110
zh | 咖啡(虹桥店) | 咖啡
ja | 三本 | 四本 | よんほん
ja | 4日 | 8日 | ようか
ja | 猫がいる | 犬がいる
ru | 2 книги | три книги
"""


def parse_cases(table):
    rows = [line.split(" | ") for line in table.strip().splitlines()]
    return [(lang, written, other) for lang, written, *others in rows for other in others]


def compute_cer(reference, hypothesis, lang):
    return count_character_errors(reference, hypothesis, lang)["cer_pct"]


def list_marks(reference, hypothesis, lang):
    return [(tag, words) for tag, words in mark_errors(reference, hypothesis, lang) if tag]


@pytest.mark.parametrize(("lang", "written", "other"), parse_cases(EQUIVALENT))
def test_cer_is_zero_for_equivalent_forms(lang, written, other):
    for reference, hypothesis in [(written, other), (other, written)]:
        errors = count_character_errors(reference, hypothesis, lang)
        assert errors["cer_pct"] == errors.get("syllable_error_pct", 0) == errors.get("tone_error_pct", 0) == 0
        assert list_marks(reference, hypothesis, lang) == []


@pytest.mark.parametrize(("lang", "written", "other"), parse_cases(DIFFERENT))
def test_cer_is_positive_for_different_speech(lang, written, other):
    for reference, hypothesis in [(written, other), (other, written)]:
        assert compute_cer(reference, hypothesis, lang) > 0
        assert list_marks(reference, hypothesis, lang)


def test_cer_counts_edits_from_the_closest_reading():
    errors = count_character_errors("in 1994", "in one thousand nine hundred ninety for", "en")
    assert (errors["deletions"], errors["cer_pct"]) == (1, 100 / len("innineteenninetyfour"))


@pytest.mark.parametrize("hypothesis", ["", "[Music]", "(applause)", "<unk>"])
def test_cer_is_100_for_a_hypothesis_without_speech(hypothesis):
    assert compute_cer("Mr. Day paid $100.50 in 1994", hypothesis, "en") == 100


def test_cer_is_undefined_for_a_reference_without_speech():
    assert count_character_errors("[laughter]", "ha", "en") == {"heard": "ha"}


def test_mark_errors_ignores_spacing_next_to_a_real_error():
    assert list_marks("ice cream in 1994 for rats", "icecream in nineteen ninety four for cats", "en") == [
        ("del", "rats"),
        ("ins", "cats"),
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("in 1905, 3.5% of B2", "in nineteen oh five, three point five percent of B two"),
        ("$1 or $2.50", "one dollar or two dollars and fifty cents"),
        ("1/4 or 2/3 at 7:05", "one quarter or two thirds at seven oh five"),
    ],
)
def test_expand_transcript_returns_the_default_reading(written, expected):
    assert expand_transcript(written, "en") == expected


def test_look_up_pronunciations_skips_tags_and_reads_notation():
    def list_spellings(text, lang, entries=None):
        return [word.spelling for word in look_up_pronunciations(text, lang, entries or {})]

    assert list_spellings("<NOISE> 3.5% (twice) [laughter]", "en") == ["three", "point", "five", "percent", "twice"]
    assert list_spellings("R2D2 & Dr. No", "en", {"r2d2": ["a"], "dr": ["d"]}) == ["r2d2", "and", "dr", "no"]
    assert list_spellings("[噪音]書5%", "zh", {"書": ["s"]}) == list("書百分之五")
    assert list_spellings("[Musik] ja", "de") == list_spellings("<unk> ja", None) == ["ja"]


@pytest.mark.parametrize("lang", ["en", "ja", "ru", "zh"])
def test_cer_reads_a_100_digit_number_digit_by_digit(lang):
    digits = "1234567890" * 10
    assert compute_cer(digits, " ".join(digits[:50]).replace(" ", ", ") + "; " + digits[50:], lang) == 0
    assert compute_cer(digits, digits[:-1] + "5", lang) > 0


def test_expand_transcript_keeps_the_digits_of_a_large_amharic_number():
    assert expand_transcript("1234567", "am") == "1234567"


def test_cer_handles_a_line_with_thousands_of_numerals():
    errors = count_character_errors("in 105 days " * 2000 + "cat", "in a hundred five days " * 2000 + "rat", "en")
    assert (errors["substitutions"], errors["deletions"], errors["insertions"]) == (1, 0, 0)


@given(st.text("abc ", min_size=1).filter(str.strip), st.text("abc "))
def test_cer_of_plain_text_equals_jiwer(reference, hypothesis):
    expected = jiwer.process_characters(reference.replace(" ", ""), hypothesis.replace(" ", ""))
    errors = count_character_errors(reference, hypothesis, "en")
    assert errors["cer_pct"] == pytest.approx(100 * expected.cer)
    assert (errors["deletions"], errors["insertions"]) == (expected.deletions, expected.insertions)


@given(st.sampled_from(EUROPEAN_LANGUAGES.split()), st.integers(0, 10**8))
def test_cer_is_zero_for_any_cardinal(lang, value):
    assert compute_cer(str(value), num2words(value, lang=lang), lang) == 0


@given(st.sampled_from(LANGUAGES), st.integers(0, 3000), st.integers(1, 120))
def test_cer_is_positive_for_any_wrong_integer(lang, value, difference):
    assert compute_cer(str(value), str(value + difference), lang) > 0


NOTATION = st.lists(st.sampled_from([*"0012359 .,:/-%$€&()[]<>sth年人十两٣½\0\ud800", "noise", "VV", "000"])).map(
    "".join
)


@given(st.sampled_from([*LANGUAGES, "el", "ko"]), NOTATION | st.text(), NOTATION | st.text())
def test_cer_invariants_hold_for_any_text(lang, reference, hypothesis):
    normalised = normalise_transcript(reference, lang)
    errors = count_character_errors(reference, hypothesis, lang)
    assert errors.get("characters", 0) == len(normalised)
    assert "".join(split_spoken_tokens(reference, lang)).replace(" ", "") == normalised
    if normalised:
        assert compute_cer(reference, reference, lang) == 0
        assert (errors["cer_pct"] == 0) == (not list_marks(reference, hypothesis, lang))


SEGMENTS = st.lists(st.lists(st.text("ab", max_size=3), min_size=1, max_size=3).map(tuple), max_size=4)


@given(SEGMENTS, SEGMENTS)
def test_select_closest_readings_finds_any_common_reading(reference, hypothesis):
    from elvc.text.selection import select_closest_readings

    readings = [set(map("".join, product(*segments))) for segments in (reference, hypothesis)]
    selected = select_closest_readings(reference, hypothesis, "en")
    assert selected[0] in readings[0] and selected[1] in readings[1]
    assert (selected[0] == selected[1]) == bool(readings[0] & readings[1])
