"""Generate mentions from a graph's names, for the paper's variant types that dev splits lack."""

import re

from annotator.domain.knowledge_base import Entity, LinkDecision, Mention
from annotator.models.linking import romanization
from annotator.models.linking.names import (
    NameFormKind,
    ParsedName,
    extract_name_forms,
    load_short_word_segmenter,
)


def generate_variants(entities: list[Entity], rng, limit):
    """Yield up to `limit` decisions of each variant type."""
    segmenter = load_short_word_segmenter()
    named = [(e.id, form) for e in entities for form in extract_name_forms(e, segmenter)]
    outer = [(key, form) for key, form in named if form.kind is not NameFormKind.INSIDE_BRACKETS]
    letters = sorted({letter for _, form in named for letter in form.words if not letter.isascii()})
    words = sorted({w for e in entities for w in re.findall("[一-龥]{2,6}", e.description)})
    generators = {
        _make_acronym: named,
        _make_pinyin_initials: outer,
        _reorder_words: outer,
        lambda name, rng: _substitute_homophone(name, rng, letters): outer,
        _make_designation: outer,
        lambda name, rng: _add_qualifier(name, rng, words): outer,
    }
    for generate, forms in generators.items():
        sample = rng.sample(forms, min(len(forms), 1500))
        mentions = ((generate(ParsedName(form.words), rng), key) for key, form in sample)
        yield from [LinkDecision(Mention(text), key) for text, key in mentions if text][:limit]


def _make_acronym(name: ParsedName, rng):
    """Return an acronym, such as STS for Space Transportation System."""
    if name.key.isascii() and name.key.isalpha() and len(name.units) > 2:
        return rng.choice(sorted(romanization.get_initials(name, []))).upper()
    return None


def _make_pinyin_initials(name: ParsedName, rng):
    """Return pinyin initials, such as TG-1 for 天宫一号 or GFQXWX for 国防气象卫星."""
    if name.key[0].isascii():
        return None
    letters = rng.choice(
        sorted(romanization.get_initials(name, romanization.romanize_name(name))) or [""]
    )
    if numbered := re.match(r"([a-z]{2,3})([0-9]+)", letters):
        return f"{numbered[1]}-{numbered[2]}".upper()
    return letters.upper() if len(letters) > 3 and rng.random() < 0.3 else None


def _reorder_words(name: ParsedName, rng):
    """Rotate the words of `name`, as in 改进型长征六号 for 长征六号改进型."""
    words = name.text.split()
    if len(words) < 3:
        return None
    index = rng.randrange(1, len(words))
    return "".join(words[index:] + words[:index])


def _substitute_homophone(name: ParsedName, rng, letters):
    """Replace one character with a homophone, as in 神州五号 for 神舟五号."""
    text = name.text.replace(" ", "")
    if len(text) < 4 or (letter := rng.choice(text)).isascii():
        return None
    reading = romanization.get_readings(letter)[0]
    homophones = [
        char for char in letters if char != letter and romanization.get_readings(char)[0] == reading
    ]
    return text.replace(letter, rng.choice(homophones), 1) if homophones else None


def _add_qualifier(name: ParsedName, rng, words):
    """Join a prefix of `name` to an unrelated word, as in 甘肃，酒泉 for 酒泉卫星发射中心."""
    name_words, qualifier = name.text.split(), rng.choice(words or [""])
    head = "".join(name_words[: max(len(name_words) - rng.randint(0, 2), 1)])
    if not qualifier or len(head) < 3:
        return None
    return rng.choice([f"{qualifier}，{head}", f"{head}（{qualifier}）"])


def _make_designation(name: ParsedName, rng):
    """Drop the category words of `name`, as in DF31 or DF31A for DF31弹道导弹."""
    if not (match := re.match(r"(.+?[0-9]+号?|[a-z]{3,}|[^号]{2,}号)[^a-z0-9]{2}", name.key)):
        return None
    return match[1] + rng.choice(["", "", " A", "-M", " XL", "改进型"])
