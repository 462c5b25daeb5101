"""Describes a `target` in its context, for word senses and entity types.

The terms are those of Niu, Ji and Tan (2005): surrounding words, collocations and tags.
"""

import re
from collections.abc import Callable, Sequence

from streamssl.arrays import Array, unit_rows
from streamssl.messages import Document

CONTEXT = 50  # tokens on each side
NEAR = 3
# The weight in the vector of each ring of context, by its radius in tokens. A word's sense follows
# the topic. A name's type does not: people and places share the same sentences.
WORD_RINGS = {1: 0.5, 4: 0.5, CONTEXT: 1.0}
NAME_RINGS = {1: 0.5, 4: 0.5, CONTEXT: 0.3}

_MAX_CHARACTERS = 20 * CONTEXT
# Chinese and Japanese put no space between words, so there each character is a token.
_TOKEN = re.compile(r"[^\W\u3040-\u9fff]+|\S")


class Mention:
    def __init__(self, document: Document) -> None:
        assert document.target is not None
        start, end = document.target
        self._document = document
        self._start, self._end = start, end
        self.target = document.text[start:end][:_MAX_CHARACTERS]
        self.is_name = self.target[:1].isupper()
        self.left = _TOKEN.findall(document.text[max(0, start - _MAX_CHARACTERS) : start])
        self.right = _TOKEN.findall(document.text[end : end + _MAX_CHARACTERS])

    def around(self, radius: int) -> list[str]:
        return self.left[-radius:] + self.right[:radius]

    def terms(self) -> list[str]:
        """What stands in for the document's words. "-1=the" says that "the" comes just before."""
        before, after = ["^", "^", *self.left][-2:], [*self.right, "$", "$"][:2]
        terms = [
            *(self._spelling() if self.is_name else filter(str.isalnum, self.around(CONTEXT))),
            *(f"0={word}" for word in self.target.split()),
            *(f"<={word}" for word in self.left[-NEAR:]),
            *(f">={word}" for word in self.right[:NEAR]),
            f"-2={before[0]}",
            f"-1={before[1]}",
            f"+1={after[0]}",
            f"+2={after[1]}",
            f"-2-1={before[0]} {before[1]}",
            f"-1+1={before[1]} {after[0]}",
            f"+1+2={after[0]} {after[1]}",
            *self._tags(),
        ]
        return [term.casefold() for term in terms]

    def _spelling(self) -> list[str]:
        words = self.target.split()
        shape = " ".join("capitals" if word.isupper() else "word" for word in words[:4])
        endings = (f"ending={word[-length:]}" for word in words for length in (2, 3))
        return [f"last={words[-1]}", f"shape={shape}", *endings]

    def _tags(self) -> list[str]:
        tags, text = self._document.pos, self._document.text
        if not tags:
            return []
        first, last = (len(text[:end].split()) - 1 for end in (self._start + 1, self._end))
        places = {0: first} | {-n: first - n for n in range(1, NEAR + 1)}
        places |= {n: last + n for n in range(1, NEAR + 1)}
        return [f"tag{n:+}={tags[place]}" for n, place in places.items() if 0 <= place < len(tags)]


def mention_vectors(mentions: Sequence[Mention], encode: Callable[[list[str]], Array]) -> Array:
    """Give context to an encoder that has none: add up the target's vector and each ring's."""
    vectors = unit_rows(encode([mention.target for mention in mentions]))
    for radius in WORD_RINGS:
        weights = [[(NAME_RINGS if one.is_name else WORD_RINGS)[radius]] for one in mentions]
        rings = [" ".join(mention.around(radius)) for mention in mentions]
        vectors += weights * unit_rows(encode(rings))
    return unit_rows(vectors)
