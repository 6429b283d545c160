import re
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    ["analysts.md", "engineers.md", "extending.md", pytest.param("comparing.md", marks=pytest.mark.slow)],
)
def test_the_examples_run(project, page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)
    assert len(blocks) > 1
    sys.path.insert(0, str(project.folder))
    session = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "sh":
            for command in code.replace("\\\n", "").splitlines():
                folder = next(Path().rglob("rule.json"), Path()).parent
                words = shlex.split(command.partition("hyopt ")[2].replace("RUN_FOLDER", str(folder)))
                ended = project.hyopt(*words, "tracking=none")
                assert ended.status == 0, ended.err
        elif file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code, "utf-8")
        else:
            exec(compile(code, page, "exec"), session)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                anchor
            )
