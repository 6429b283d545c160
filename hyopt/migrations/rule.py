"""The formats of rule.json."""

from hyopt.migrations.format import Content, Format


def _without_domains(rule: Content) -> Content:
    """Format 1 kept nothing to check new rows against. Its codings had no pooling, which is the default."""
    variables = rule.get("variables")
    if not isinstance(variables, list) or not all(isinstance(variable, dict) for variable in variables):
        return rule
    return rule | {"variables": [variable | {"domain": None} for variable in variables]}


RULE = Format((_without_domains,))
