"""Which statements depend on which. All of the engine's dependency analysis is here."""

import ast
from collections.abc import Container, Iterable, Sequence

from coursework.notebook.names import ANY_NAME
from coursework.notebook.statements import NO_NAMES, Statement


class Graph:
    """Statements in running order, known by their positions.

    A statement depends on the last one before it to define or change each name that it uses. Using a
    function uses the global names in its body, as they stand at the time of the call.
    """

    def __init__(self, statements: Sequence[Statement], apart: Container[int] = ()) -> None:
        """The statements that run `apart` see the others' names, but the others do not see theirs."""
        self.uses: list[frozenset[str]] = []
        """For each statement, the names that it reads, itself or through functions."""
        self._sources: list[set[int]] = []
        last: dict[str, int] = {}
        last_apart: dict[str, int] = {}
        reads_when_called: dict[str, frozenset[str]] = {}
        notebooks_reads: dict[str, frozenset[str]] = {}
        changes_when_called: dict[str, frozenset[str]] = {}
        modules: set[str] = set()
        for position, statement in enumerate(statements):
            uses, waiting = set[str](), list(statement.reads)
            # A lambda may be called at once.
            waiting += () if statement.is_definition else statement.later_reads
            while waiting:
                if (name := waiting.pop()) not in uses:
                    uses.add(name)
                    waiting += reads_when_called.get(name, ())
            changes = statement.changes | (statement.calls_on | statement.passes) - modules
            changes = changes.union(*(changes_when_called.get(name, ()) for name in uses))
            kept = statement.binds if statement.is_conditional else ()
            self.uses.append(frozenset(uses))
            seen = (last, last_apart) if position in apart else (last,)
            self._sources.append(
                {
                    at[n]
                    for at in seen
                    for n in (*uses, *(changes - statement.binds), *kept, ANY_NAME)
                    if n in at
                }
            )
            modules = modules | statement.binds if statement.is_import else modules - statement.binds
            # In `g = partial(f)` or `model = Model()`, the new name carries the functions that made it.
            carried = statement.later_reads.union(*(reads_when_called.get(n, ()) for n in statement.reads))
            for name in statement.binds:
                if position not in apart:
                    notebooks_reads[name] = carried
                reads_when_called[name] = carried | notebooks_reads.get(name, NO_NAMES)
                changes_when_called[name] = statement.later_changes | statement.later_may_change - modules
                last_apart.pop(name, None)
            seen[-1].update(dict.fromkeys(statement.binds | changes, position))

    def needed_by(self, positions: Iterable[int]) -> set[int]:
        """The backward slice: these statements, and all that they depend on."""
        needed, waiting = set[int](), list(positions)
        while waiting:
            if (position := waiting.pop()) not in needed:
                needed.add(position)
                waiting += self._sources[position]
        return needed

    def affected_by(self, positions: Iterable[int]) -> set[int]:
        """The forward slice: these statements, and all that depend on them."""
        affected = set(positions)
        for position, sources in enumerate(self._sources):
            if not sources.isdisjoint(affected):
                affected.add(position)
        return affected


def statement_using(names: Iterable[str]) -> Statement:
    """A statement that does nothing but use these names, to ask the graph what they depend on."""
    return Statement("pass", ast.Pass(), "", NO_NAMES, frozenset(names))


def support(candidates: Sequence[Statement], names: Iterable[str]) -> list[Statement]:
    """The candidates that it takes to build these names."""
    needed = Graph([*candidates, statement_using(names)]).needed_by([len(candidates)])
    return [statement for position, statement in enumerate(candidates) if position in needed]
