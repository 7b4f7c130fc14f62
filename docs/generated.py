"""What the site adds to the Markdown pages: its contents, and the references, from the code."""

import inspect
import re
from pathlib import Path

import typer.main

import paravox
from paravox.cli import COMMANDS, make_app
from paravox.options import ReadOptions, RunOptions, declared

# Described once, and not under each command and function.
SHARED = {"Reading a corpus": declared(ReadOptions), "How it runs": declared(RunOptions)}
# Users get the other classes from functions, and never call them.
CONSTRUCTED = {"FeatureExtractor", "System"}
FIRST = "load_corpus check evaluate train load_model extract Corpus Result Model".split()  # noqa: SIM905


def setup(app):
    app.connect("source-read", complete_page)
    app.connect("autodoc-process-docstring", refer_to_shared_options, priority=0)
    app.connect("autodoc-process-signature", shorten_signature)
    return {"parallel_read_safe": True}


def complete_page(app, page, source):
    if page == "index":
        source[0] += contents(source[0])
    elif page == "reference/commands":
        source[0] += commands()
    elif page == "reference/python":
        source[0] += python()
    elif page == "changelog":
        text = (Path(app.srcdir).parent / "CHANGELOG.md").read_text("utf-8")
        source[0] = text.replace("](docs/", "](")


def contents(index):
    """Return the side bar: the pages that the index lists under each heading."""
    trees = []
    for section in index.split("\n## ")[1:]:
        links = re.findall(r"^- \[(.+?)\]\((.+?)\.md\)", section, re.MULTILINE)
        pages = "\n".join(f"{title.replace('`', '')} <{page}>" for title, page in links)
        caption = section.splitlines()[0]
        trees.append(f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n")
    return "".join(trees)


def commands():
    app = typer.main.get_command(make_app([command.__name__ for command in COMMANDS]))
    parts, shared = [], {title: {} for title in SHARED}
    for name, command in app.commands.items():
        own = {one.name: one for one in command.params}
        usage = [
            f"{one.opts[0]} {one.metavar}" if one.param_type_name == "option" else one.metavar
            for one in command.params
            if one.required
        ]
        titles = _groups_among(own)
        for title in titles:
            members = [key for key in own if key.removeprefix("no_") in SHARED[title]]
            shared[title] |= {key: own.pop(key) for key in members}
        parts += [
            f"## {name}",
            _markdown(inspect.cleandoc(command.help)),
            f"```text\n{' '.join(['paravox', name, *usage])}\n```",
            _table(own.values()),
            _also([f"[{title}](#{_anchor(title)})" for title in titles]),
        ]
    for title, options in shared.items():
        parts += [f"## {title}", _table(options.values())]
    return "\n" + "\n\n".join(parts)


def python():
    names = sorted(paravox.__all__, key=lambda name: [*FIRST, name].index(name))
    public = {name: getattr(paravox, name) for name in names if not name.startswith("_")}
    sections = {"Functions": [], "Classes": [], "Errors": []}
    for name, thing in public.items():
        if not inspect.isclass(thing):
            sections["Functions"].append(f".. autofunction:: {name}")
        elif issubclass(thing, Exception):
            sections["Errors"].append(f".. autoexception:: {name}\n   :show-inheritance:")
        else:
            sections["Classes"].append(
                f".. autoclass:: {name}\n   :members: {', '.join(members(thing))}"
                + ("\n   :undoc-members:" if hasattr(thing, "__members__") else "")
            )
    parts = []
    for title, entries in sections.items():
        rst = "\n\n".join([".. currentmodule:: paravox", *entries])
        parts += [f"## {title}", f"```{{eval-rst}}\n{rst}\n```"]
    for title, group in SHARED.items():
        rows = (
            f"| `{name}` | `{option.default!r}` | {_markdown(option.description)} |"
            for name, (_, option) in group.items()
        )
        table = "\n".join(["| Keyword | Default | Meaning |", "|---|---|---|", *rows])
        parts += [f"(python-{_anchor(title)})=\n## {title}", table]
    return "\n" + "\n\n".join(parts)


def members(cls):
    """Return a class's own public methods and properties, or an enumeration's values."""
    shown = inspect.isfunction, lambda member: hasattr(member, "fget") or hasattr(member, "func")
    return list(getattr(cls, "__members__", ())) or [
        name
        for name, member in vars(cls).items()
        if not name.startswith("_") and any(kind(member) for kind in shown)
    ]


def refer_to_shared_options(app, what, name, thing, options, lines):
    if "Keyword Args:" in lines:
        titles = _groups_among(inspect.signature(thing).parameters)
        shared = {key for title in titles for key in SHARED[title]}
        start = lines.index("Keyword Args:")
        own = [line for line in lines[start + 1 :] if line and _keyword(line) not in shared]
        links = [f":ref:`{title} <python-{_anchor(title)}>`" for title in titles]
        lines[start:] = [*(["Args:", *own] if own else []), "", _also(links), ""]


def shorten_signature(app, what, name, thing, options, signature, returns):
    if inspect.isclass(thing) and thing.__name__ not in CONSTRUCTED:
        return ("", None) if signature else None
    if not hasattr(thing, "__wrapped__") or not inspect.isfunction(thing):
        return None
    parameters = inspect.signature(thing).parameters
    shared = {key for title in _groups_among(parameters) for key in SHARED[title]}
    own = [one for key, one in parameters.items() if key not in {"self", *shared}]
    if shared:
        own.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in own])), None


def _keyword(line):
    return re.match(r" *(\w+)", line)[1]


def _groups_among(names):
    return [title for title, group in SHARED.items() if set(group) <= set(names)]


def _table(parameters):
    rows = []
    for one in parameters:
        flags = one.opts if one.param_type_name == "option" else []
        value = "" if getattr(one, "is_flag", False) else one.metavar or "TEXT"
        is_shown = one.default is not None and one.default is not False and not one.required
        default = f" Default: {one.default}." if is_shown else ""
        spelled = f"{', '.join(flags)} {value}".strip().replace("|", r"\|")
        rows.append(f"| `{spelled}` | {_markdown(one.help)}{default} |")
    return "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows]) if rows else ""


def _also(links):
    return f"It also takes the options under {' and '.join(links)}." if links else ""


def _anchor(title):
    return title.lower().replace(" ", "-")


def _markdown(text):
    """Set as code what a help text quotes, and the options that it names."""
    text = re.sub(r"(?<!\w)'(.+?)'(?!\w)|(--[\w-]+)", lambda m: f"`{m[1] or m[2]}`", text)
    return text.replace("|", r"\|")
