import pytest

from tprd_cli.errors import SettingError
from tprd_cli.report.figures import drawing, log_axis, save_figure


def draw():
    with drawing(3, 2) as figure:
        axes = figure.subplots()
        axes.plot([1, 100], [0, 1])
        axes.set_title(r"$\not maths_$")
        log_axis(axes, "x", [1, 10, 100])
    return figure


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_the_same_figure_gives_the_same_bytes(tmp_path, suffix):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        save_figure(draw(), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_an_unknown_format_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(SettingError, match=r"\.png, \.pdf or \.svg"):
        save_figure(draw(), tmp_path / "a.doc")
    assert not list(tmp_path.iterdir())


def test_characters_that_the_font_lacks_get_one_note(tmp_path, recwarn, heard):
    with drawing(3, 2) as figure:
        figure.suptitle("温度")
    save_figure(figure, tmp_path / "a.png")
    save_figure(figure, tmp_path / "a.svg")
    assert len(heard) == 1 and "a.png" in heard[0]
    assert "温度" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert not recwarn
