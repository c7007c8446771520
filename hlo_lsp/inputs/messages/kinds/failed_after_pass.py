"""XLA's verifier has refused a module, and says after which pass."""

import re

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import shorten

_PASS = re.compile(r"Failed after ([\w\-]+(?:\.[\w\-]+)*)\s*$", re.MULTILINE)


def _facts(text: str) -> str:
    return str(_PASS.findall(text)[0])


def _conclude(name: str, _: Framework) -> Conclusion:
    if name == "pipeline-start":
        return Conclusion(["The module was already invalid when a pipeline of passes began."])
    cause = f"The module became invalid in XLA's pass {shorten(name)}, which is most likely a bug in XLA."
    return Conclusion([cause], names_the_pass=True)


FAILED_AFTER_PASS = MessageKind(_PASS, _facts, _conclude, is_error=True)
