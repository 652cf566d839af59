"""The built-in recipes and publishers."""

import json

import jsonschema
import pytest
from support.environment import ROOT

SCHEMA = json.loads((ROOT / "index/schema.json").read_text())
RECIPES = sorted(ROOT.glob("index/packages/*.json"))


def closed(schema):
    """Readers ignore an unknown key, so in our own files one is a slip that nothing else would show."""
    definitions = json.loads(json.dumps(schema["$defs"]))
    recipe = definitions["recipe"]
    recipe["properties"].update(definitions[recipe.pop("$ref").rpartition("/")[2]]["properties"])
    definitions["publisher"]["properties"]["format"] = {}
    for definition in definitions.values():
        definition.setdefault("additionalProperties", False)
    return definitions


@pytest.mark.parametrize(
    "path", [*RECIPES, *sorted(ROOT.glob("index/publishers/*.json"))], ids=lambda path: path.name
)
def test_follows_the_schema(path):
    document, kind = json.loads(path.read_text()), "recipe" if path in RECIPES else "publisher"
    jsonschema.validate(document, {"$defs": closed(SCHEMA), "$ref": f"#/$defs/{kind}"})
    assert document["name"] == path.stem
    for variant in [document, *document.get("variants", [])]:
        compile("\n".join(variant.get("smoke_test", [])), path.name, "exec")


def test_the_manuals_publisher_follows_it_too():
    example = (ROOT / "docs/index.md").read_text().rpartition("```json")[2].partition("```")[0]
    jsonschema.validate(json.loads(example), {"$defs": closed(SCHEMA), "$ref": "#/$defs/publisher"})
