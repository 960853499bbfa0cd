"""Values of `model` that name none of Copilot's models, whatever the user's plan offers."""

from collections.abc import Iterator

from rules.formats.patterns import late
from rules.hosts.bad_values import bad_value
from rules.hosts.host import FieldFault, Flaw
from rules.model.definition import Definition
from rules.model.words import code, series

WITHOUT_VERSION = late(r"(?i)(?:claude[- ](?:haiku|opus|sonnet)|claude|gemini|gpt)(?: \(\w+\))?")


def model_faults(agent: Definition) -> Iterator[FieldFault]:
    value = agent.document.get("model")
    names = [each for each in (value if isinstance(value, list) else [value]) if each]
    if vague := [code(name) for name in names if WITHOUT_VERSION.fullmatch(str(name))]:
        message = f"Copilot offers no model {series(vague, 'or')}. Give the name with its version."
    elif isinstance(value, str) and ("|" in value or "," in value):
        message = f"Copilot takes {code(value)} for the name of one model. Write them as a list."
    else:
        return
    yield FieldFault(Flaw.BAD_VALUE, bad_value(agent, "model", message))
