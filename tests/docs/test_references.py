"""The three reference pages list exactly what exists."""

import importlib
import inspect
import re
from typing import get_args

import pytest
from manual_pages import ROOT, Page, first_cells, in_code
from pydantic import BaseModel
from typer.main import get_command

from lowcount import gamma, tritium
from lowcount.cli.main import app
from lowcount.nuclear.materials import Material

COMMANDS, SETUPS, PYTHON = (dict(Page(f"docs/{name}.md").sections()) for name in ("commands", "setup", "python"))
PACKAGES = sorted(".".join(stub.parent.relative_to(ROOT / "src").parts) for stub in ROOT.glob("src/**/__init__.pyi"))


def commands_of(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_of(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


def options_in(text):
    return {code.split()[0] for code in in_code(text) if code.startswith("-")}


REAL_COMMANDS = dict(commands_of(get_command(app)))


@pytest.mark.parametrize("name", REAL_COMMANDS)
def test_a_commands_section_lists_exactly_its_options(name):
    real = {option for parameter in REAL_COMMANDS[name].params for option in parameter.opts if option.startswith("-")}
    table, _, also = COMMANDS[name].partition("\nAlso: ")
    assert options_in(first_cells(table)) | options_in(also) == real
    assert options_in(also) <= options_in(first_cells(COMMANDS["Shared options"]))


def test_every_section_on_a_command_has_a_real_one_and_an_example():
    assert {heading for heading in COMMANDS if heading.islower()} == set(REAL_COMMANDS)
    examples = [" ".join(words) for block in Page("docs/commands.md").blocks() for words in block.commands()]
    assert [name for name in REAL_COMMANDS if not any(example.startswith(name) for example in examples)] == []


def models_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


@pytest.mark.parametrize(
    ("setup", "heading"),
    [
        (gamma.Setup, "`[detector]`"),
        (gamma.Setup, "`[shield]`"),
        (gamma.Setup, "`[sample]`"),
        (gamma.Setup, "`[background]` and `[[standard]]`"),
        (tritium.Setup, "`[sensor]` and `[sample]`"),
        (tritium.Setup, "`[readout]`"),
    ],
)
def test_a_tables_section_lists_exactly_its_keys(setup, heading):
    tables = [
        model for name in re.findall(r"\[(\w+)", heading) for model in models_in(setup.model_fields[name].annotation)
    ]
    fields = {key: field for table in tables for key, field in table.model_fields.items()}
    optional_everywhere = {"density_g_cm3"}  # described once, under Materials
    assert set(in_code(first_cells(SETUPS[heading]))) | optional_everywhere == set(fields) | optional_everywhere
    for key, field in fields.items():
        for part in models_in(field.annotation):
            (row,) = [line for line in SETUPS[heading].splitlines() if line.startswith(f"| `{key}`")]
            assert set(part.model_fields) - optional_everywhere <= set(in_code(row))


def test_every_table_of_a_set_up_has_a_section():
    documented = set(re.findall(r"\[(\w+)", " ".join(SETUPS)))
    assert documented == {*gamma.Setup.model_fields, *tritium.Setup.model_fields}


def test_the_tritium_defaults_are_the_real_ones():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \| ([\d.]+) \|", SETUPS["`[sensor]` and `[sample]`"], re.MULTILINE)
    real = tritium.Setup().model_dump(exclude={"readout"})
    assert {(table, key): float(value) for key, table, value in rows} == {
        (table, key): value for table, keys in real.items() for key, value in keys.items()
    }


def test_the_common_materials_have_a_density():
    (row,) = [line for line in SETUPS["Materials"].splitlines() if line.startswith("| a common name")]
    assert min(Material.of(name).density_g_cm3 for name in in_code(row)) > 0


@pytest.mark.parametrize("name", PACKAGES)
def test_a_packages_public_names_are_exactly_those_of_the_manual(name):
    """This pins them: to drop one is a change for the changelog."""
    package = importlib.import_module(name)
    assert set(in_code(first_cells(PYTHON[f"`{name}`"]))) == set(package.__all__)


@pytest.mark.parametrize("name", sorted(set(PACKAGES) - {"lowcount.learn"}))  # it needs an extra
def test_public_functions_are_documented_and_typed(name):
    package = importlib.import_module(name)
    for function in filter(inspect.isfunction, (getattr(package, public) for public in package.__all__)):
        assert function.__doc__, function
        assert {*inspect.signature(function).parameters, "return"} == set(function.__annotations__), function


def test_every_section_on_a_package_has_a_real_one():
    assert sorted(in_code(" ".join(PYTHON))) == PACKAGES
