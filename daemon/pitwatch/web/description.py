"""The API's OpenAPI description. To renew the committed one: python -m pitwatch.web.description > docs/openapi.json"""

import json

from pitwatch.settings import WebSettings
from pitwatch.web.gate import Gate
from pitwatch.web.server import build_app


def description() -> str:
    """As /openapi.json gives it, laid out so that a change shows in few lines."""
    return json.dumps(build_app(WebSettings(), Gate()).openapi(), indent=1, sort_keys=True)


if __name__ == "__main__":
    print(description())
