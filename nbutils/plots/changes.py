"""A corrected line with its changes highlighted. All text is escaped."""

from IPython.display import display

from nbutils.plots.html import text_html
from nbutils.plots.style import GREEN, ORANGE
from nbutils.text import spell_out


def changes_html(written: str, corrected: str) -> str:
    """Each old character is struck out before its replacement, and both have their pinyin above them."""

    def marked(tag: str, colour: str, character: str, sound: str) -> str:
        # Not <ruby>, which JupyterLab removes from an untrusted notebook.
        above = f'<small style="display:block;font-size:0.6em;padding:0 2px">{text_html(sound)}</small>'
        below = f'<{tag} style="background:{colour}55">{text_html(character)}</{tag}>'
        return f'<span style="display:inline-block;text-align:center;line-height:1.3">{above}{below}</span>'

    columns = zip(written, spell_out(written), corrected, spell_out(corrected), strict=True)
    text = "".join(
        text_html(old) if old == new else marked("del", ORANGE, old, old_sound) + marked("ins", GREEN, new, new_sound)
        for old, old_sound, new, new_sound in columns
    )
    unchanged = " <small>(no change)</small>" * (written == corrected)
    return f'<p style="font-size:1.4em;line-height:2;white-space:pre-wrap">{text}{unchanged}</p>'


def show_changes(written: str, corrected: str) -> None:
    plain = "".join(old if old == new else f"[{old}→{new}]" for old, new in zip(written, corrected, strict=True))
    display({"text/html": changes_html(written, corrected), "text/plain": plain}, raw=True)
