from pathlib import Path

OBJECTIVE = "def loss(p):\n    return abs(p['rate'] - 0.01) + p['depth'] + (p['kind'] == 'a')\n"
SPACE = "{rate:{real:[1e-5,1],log:true},depth:{integer:[1,10]},kind:{choice:[a,b]}}"


def test_named_parameters_run_from_the_command_line(project):
    Path("tuned.py").write_text(OBJECTIVE)
    words = ["problem=function", "problem.objective=tuned.py:loss", "problem.sense=minimize", "tracking=none"]
    ended = project.hyopt(*words, f"problem.parameters={SPACE}", "algo=random", "budget.limit=200")
    assert ended.status == 0 and "depth=1 kind=b" in ended.out
    assert list(project.records()[0]["best"]["solution"]) == ["rate", "depth", "kind"]
