"""Recognise non-speech tags. Bracketed text that is not in the tag vocabulary is speech."""

import re

from elvc.text.segments import Segment

_BRACKETED = re.compile(
    r"<[^<>]{1,60}>|\[[^\[\]]{1,60}\]|\{[^{}]{1,60}\}|【[^【】]{1,60}】|\+\+[^+]{1,60}\+\+|!SIL\b"
    r"|\([^()]{1,60}\)|\*[^*]{1,60}\*"
)
_CONTROL_TOKEN = re.compile(r"<\|[\w.]+\|>|</?s>")

# A tag has at least one event, and no words other than events and modifiers.
_EVENTS = """
    noises? noisy laugh(s|ing|ter|ed)? chuckl(es?|ing) giggl(es?|ing) cough(s|ing|ed)? sneez(es?|ing) sigh(s|ing)?
    breath(s|es?|ing)? (in|ex)hal(es?|ing|ation) sniff(s|ing|les?|ling)? gasp(s|ing)? groan(s|ing)? grunt(s|ing)?
    yawn(s|ing)? swallow(s|ing)? gulps? hiccups? sob(s|bing)? cr(y|ies|ying) scream(s|ing)? whistl(es?|ing)
    whisper(s|ing)? mumbl(es?|ing) hum(s|ming)? singing throat (lip)?smack(s|ing)? click(s|ing)? beep(s|ing)?
    buzz(es|ing)? static hiss(ing)? rustl(e|ing) knock(s|ing)? slam(s|ming)? ring(s|ing)? bark(s|ing)? chirp(s|ing)?
    creak(s|ing)? squeak(s|ing)? bangs? thuds? footsteps typing music applause clap(s|ping)? cheer(s|ing) chatter(ing)?
    silence silent pause inaudible unintelligible indistinct unclear crosstalk overlap(ping)? hesitation filler garbage
    babble unk sil sp spn nsn npn oov eps pad blank fil spk sta int noi lau
    lach(en|t) gelächter husten hustet räusper(n|t) seufz(en|t) atmen geräusche? rauschen musik applaus beifall stille
    unverständlich rires? rit toux tousse soupirs? bruits? respiration musique applaudissements
    risas? ríe tos ruidos? ruídos? música aplausos silencio silêncio suspiros? risos risadas? tosse ininteligible
    risat[ae] ride rumor[ei] musica applausi silenzio gelach lacht hoest muziek ruis stilte
    skratt hosta applåder latter hoste musikk støj støy naurua? musiikkia? yskii melu hlátur tónlist
    śmiech kaszel muzyka oklaski szum cisza smích smiech kašel kašeľ hudba potlesk šum smeh glasba muzika
    nevetés köhögés zene taps zaj râsete muzică aplauze zgomot juokas smiekli mūzika rialles soroll chwerthin
    gülüşmeler kahkaha müzik alkış öksürük смех сме[её]тся кашель музыка аплодисменты шум тишина пауза вздох
    неразборчиво сміх музика оплески
    (背景)?(笑|大笑|咳嗽?|噪|[杂雜]|掌|鼓掌|呼吸|[叹嘆歎][气氣息]|音[乐樂楽]|哭)[声聲音]? [静靜]音 停[顿頓] 沉默
    [听聽]不清楚? 笑い声? 咳払い せき 雑音 拍手 ため息 沈黙 無音 ノイズ bgm
"""
_MODIFIERS = """
    a and of in the de du fond background foreground spoken vocal vocali[sz]ed non human speech speaker audio sounds?
    loud(ly)? soft(ly)? quiet(ly)? long short deep(ly)? heav(y|ily) light gentle upbeat dramatic sad nervous(ly)?
    distant play(s|ing) continues clear(s|ing)? his her lips? mouth tongue door (tele)?phone bells? dogs? birds?
    paper chair mic(rophone)? wind traffic crowd audience all both other start end begin
"""
_EVENT = re.compile("|".join(_EVENTS.split()))
_MODIFIER = re.compile("|".join(_MODIFIERS.split()))


def expand_tags(text: str) -> list[Segment]:
    """Replace each non-speech tag with a space.

    Parentheses and asterisks also enclose speech, so a tag in them keeps its words as a second reading.
    """
    segments: list[Segment] = []
    position = 0
    for match in _BRACKETED.finditer(text):
        if _is_tag(match[0]):
            readings = (" ", match[0]) if match[0][0] in "(*" else (" ",)
            segments += [(text[position : match.start()],), readings]
            position = match.end()
    return [*segments, (text[position:],)]


def _is_tag(bracketed: str) -> bool:
    if _CONTROL_TOKEN.fullmatch(bracketed):
        return True
    words = [word.rstrip("0123456789") for word in re.findall(r"[^\W_]+", bracketed.casefold())]
    if re.fullmatch("non?speech|(speak(s|ing))?(in)?a?foreignlanguage", "".join(words)):
        return True
    other_words = [word for word in words if not _EVENT.fullmatch(word)]
    return len(other_words) < len(words) and all(map(_MODIFIER.fullmatch, other_words))
