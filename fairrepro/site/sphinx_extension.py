"""What the book adds to Sphinx: the parameter reference, links to evidence, and fresh pages."""

from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from sphinx.application import Sphinx
from sphinx.util.docutils import ReferenceRole, SphinxDirective

from fairrepro.site.parameters import reference_table


class Parameters(SphinxDirective):
    """`{parameters} CHAPTER` lists its own parameters, or with `:shared:` those that all have."""

    required_arguments = 1
    option_spec: ClassVar[dict[str, Any]] = {"shared": directives.flag}

    def run(self) -> list[nodes.Node]:
        table = reference_table(self.arguments[0], shared="shared" in self.options)
        holder = nodes.container(classes=["parameters"])
        self.state.nested_parse(StringList(table.splitlines()), self.content_offset, holder)
        return [holder]


class See(ReferenceRole):
    """{see}`TEXT <CHAPTER NAME>` links from a page in `book/` to a chapter's figure or table."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        chapter, name = self.target.split()
        address = f"../notebooks/{chapter}.html#see-{name}"
        return [nodes.reference(self.rawtext, self.title, refuri=address)], []


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("parameters", Parameters)
    app.add_role("see", See())
    # Sphinx watches only the pages, but they also depend on the package and on `results/`.
    app.connect("env-get-outdated", lambda _, env, *changes: sorted(env.found_docs))
    return {"parallel_read_safe": True}
