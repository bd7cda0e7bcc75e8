"""`python -m kutna.studio.openapi` prints the document that the front end's types are generated from."""

import json

from kutna.studio.server import application

if __name__ == "__main__":
    print(json.dumps(application().openapi(), indent=2))
