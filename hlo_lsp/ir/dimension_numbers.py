"""Which dimension plays which role in a product."""

from typing import NamedTuple

from hlo_lsp.ir.attributes import Attributes


class Factor(NamedTuple):
    """One side of a dot. A list that is left out is empty."""

    batch: tuple[int, ...] = ()
    contracting: tuple[int, ...] = ()
    ragged: tuple[int, ...] = ()
    group: tuple[int, ...] = ()

    def free(self, rank: int) -> tuple[int, ...]:
        """Returns the dimensions that go into the result as they are."""
        return tuple(d for d in range(rank) if d not in self.batch + self.contracting + self.group)


class DotDimensions(NamedTuple):
    lhs: Factor
    rhs: Factor


def dot_dimensions(attributes: Attributes) -> DotDimensions:
    def factor(side: str) -> Factor:
        return Factor(*(attributes.get(f"{side}_{role}_dims", tuple) or () for role in Factor._fields))

    return DotDimensions(factor("lhs"), factor("rhs"))
