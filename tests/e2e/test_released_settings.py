"""Settings files written for a release: each key's type, default, scopes and values."""

import json

import pytest

from policy import lookup, nest
from releases import assert_keeps, each_release, load


def assert_in_force(box, scope, values):
    box.settings(scope, nest(values))
    assert_keeps(box.json("config", "--trust")["settings"], nest(values), scope)


@each_release
def test_each_key_is_listed_with_its_type_default_and_scopes(user, release):
    listed = {key["name"]: key for key in user.json("config", "keys")}
    schema = json.loads(user.cordon("config", "schema").stdout)
    assert_keeps(schema, {"$schema": "<string>", "title": "<string>", "type": "object"})
    for name, key in load(user, release / "keys.json").items():
        assert_keeps(listed, {name: {"default": key["default"], "scopes": key["scopes"],
                                     "help": "<string>"}})
        assert_keeps(listed[name]["type"].split(", "), key["type"].split(", "), name)
        assert_keeps(lookup(schema, "properties." + name.replace(".", ".properties.")),
                     {**key["schema"], "description": "<string>"}, name)


@each_release
def test_the_defaults_are_in_force_without_a_file(user, release):
    assert_keeps(user.json("config")["settings"], load(user, release / "defaults.json"))


@each_release
def test_each_value_is_still_taken(user, release):
    keys = load(user, release / "keys.json")
    user.mkdir("~/there")
    for turn in range(max(len(key["values"]) for key in keys.values())):
        assert_in_force(user, "managed", {
            name: key["values"][turn] for name, key in keys.items() if turn < len(key["values"])})


@each_release
@pytest.mark.parametrize("scope, admitted", [
    ("user", ["any scope", "trusted scopes"]), ("project", ["any scope"]), ("local", ["any scope"])
], ids=["user", "project", "local"])
def test_each_key_still_counts_in_its_scopes(user, release, scope, admitted):
    keys = load(user, release / "keys.json")
    user.mkdir("~/there")
    assert_in_force(user, scope, {
        name: key["values"][0] for name, key in keys.items() if key["scopes"] in admitted})
