"""Users' text in elements that are rendered as Markdown."""

import re


def escape_markdown(text: object) -> str:
    """The text with nothing left that Markdown, maths, emoji codes or automatic links would act on."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).splitlines()))
    # Links, emoji and arrows are recognised after unescaping, so an empty span has to break them up.
    return re.sub(
        r"(\\:(?=\S)|\\@|w(?=ww\\\.)|\\[-<>~](?=\\[-=>]))", r"\1:gray[]", escaped, flags=re.IGNORECASE
    )
