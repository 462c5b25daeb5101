"""Makes each field of a settings Struct a flag, a STREAMSSL_* variable and a key of --config."""

import functools
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec
from msgspec import Struct, inspect, structs

from streamssl import cli
from streamssl.inputs.values import collection_name
from streamssl.settings import Settings

Function = Callable[..., Any]
S = TypeVar("S", bound=Struct)
T = TypeVar("T")

_LISTS = (inspect.ListType, inspect.VarTupleType)
_METAVARS: dict[type, str] = {
    inspect.IntType: "N",
    inspect.FloatType: "NUMBER",
    inspect.StrType: "TEXT",
    inspect.DictType: "NAME=VALUE",
    **dict.fromkeys(_LISTS, "TEXT"),
}


class SettingError(click.ClickException):
    exit_code = 2


def configurable(**groups: type[Struct]) -> Callable[[Function], Function]:
    """Give a command the Structs' fields as options, and call it with the Structs filled in.

        @click.command()
        @configurable(connections=Connections, settings=Settings)
        def command(connections: Connections, settings: Settings, collections: dict[str, Settings]):

    A flag beats a variable, which beats the file. A command that takes `settings` also gets
    `collections`: those settings with each [collections.NAME] table laid over them.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def run(config: Path | None, **arguments: Any) -> Any:
            file = _read_config(config) if config else {}
            for name, group in groups.items():
                arguments[name] = _fill(group, arguments, file)
            if "settings" in groups:
                arguments["collections"] = _collections(arguments["settings"], file)
            return function(**arguments)

        click.option(
            "--config",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            envvar="STREAMSSL_CONFIG",
            help="A TOML file of settings. Each setting is also a variable: STREAMSSL_ and its "
            "name in capitals.",
        )(run)
        for group in reversed(groups.values()):
            for field in reversed(structs.fields(group)):
                _option(field)(run)
        return run

    return decorate


class _Setting(click.Option):
    """An option that is also a key of the TOML file."""


class _Value(click.ParamType):
    """Reads a flag's or a variable's text as the type of its field."""

    def __init__(self, annotation: Any, kind: inspect.Type) -> None:
        self.annotation = annotation
        self.kind = kind
        self.name = _metavar(kind)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def split_envvar_value(self, rv: str) -> list[str]:
        # The values of a table are expressions, which may hold commas.
        separator = ";" if isinstance(self.kind, inspect.DictType) else ","
        return [item.strip() for item in rv.split(separator) if item.strip()]

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(self.kind, _LISTS):
            return value
        if isinstance(self.kind, inspect.DictType):
            name, equals, text = value.partition("=")
            if not equals:
                self.fail(f"write NAME=VALUE, not {value!r}", param, ctx)
            return name.strip(), text
        if isinstance(self.kind, inspect.UnionType) and "NUMBER" in self.name:
            with suppress(ValueError):
                value = float(value)
        try:
            return msgspec.convert(value, self.annotation, strict=False)
        except msgspec.ValidationError as error:
            self.fail(f"{error}. It takes {self.name}.", param, ctx)


def _metavar(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.Metadata):
        return _metavar(kind.type)
    if isinstance(kind, inspect.UnionType):
        return "|".join(filter(None, map(_metavar, kind.types)))
    if isinstance(kind, inspect.LiteralType):
        return "|".join(map(str, kind.values))
    return _METAVARS.get(type(kind), "")


def _option(field: structs.FieldInfo) -> Callable[[Function], Function]:
    kind, description = inspect.type_info(field.type), ""
    if isinstance(kind, inspect.Metadata):
        description = (kind.extra_json_schema or {}).get("description", "")
        kind = kind.type
    if field.default and field.default is not msgspec.NODEFAULT:
        default = ", ".join(field.default) if isinstance(field.default, tuple) else field.default
        description += f"  [default: {default}]"
    name = field.encode_name
    flag = name.replace("_", "-")
    switch = isinstance(kind, inspect.BoolType)
    return click.option(
        f"--{flag}/--no-{flag}" if switch else f"--{flag}",
        name,
        cls=_Setting,
        type=bool if switch else _Value(field.type, kind),
        multiple=isinstance(kind, (*_LISTS, inspect.DictType)),
        default=None,
        envvar=f"STREAMSSL_{name.upper()}",
        help=description,
    )


def _fill(group: type[S], arguments: dict[str, Any], file: Mapping[str, Any]) -> S:
    """Build one Struct, taking its fields' options out of `arguments`."""
    values = {}
    for field in structs.fields(group):
        name = field.encode_name
        given = arguments.pop(name)
        if given not in (None, ()):
            is_table = isinstance(given, tuple) and isinstance(given[0], tuple)
            values[name] = dict(given) if is_table else given
        elif name in file:
            values[name] = file[name]
    return _convert(values, group, "Invalid setting")


def _collections(settings: Settings, file: Mapping[str, Any]) -> dict[str, Settings]:
    tables = _convert(file.get("collections", {}), dict[str, dict[str, Any]], "[collections]")
    return {
        collection_name(name): _convert(
            structs.asdict(settings) | _underscored(table), Settings, f"[collections.{name}]"
        )
        for name, table in tables.items()
    }


def _convert(values: Any, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise SettingError(f"{where}: {error}".replace("`$.", "`")) from error


def _underscored(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _read_config(path: Path) -> dict[str, Any]:
    try:
        file = _underscored(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise SettingError(f"{path} is not valid TOML: {error}") from error
    known = {"collections"} | _keys(click.get_current_context().command)
    if file.keys() - known:  # one file serves every command, so these may be another's
        known = known.union(*(_keys(cli.load(name)) for name in cli.COMMANDS))
    for key in file:
        if key not in known:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(key, known, 1))
            raise SettingError(f"{path}: there is no setting called {key}.{hint}")
    return file


def _keys(command: click.Command) -> set[str]:
    return {str(option.name) for option in command.params if isinstance(option, _Setting)}
