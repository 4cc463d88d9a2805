"""The variants that count features, by name."""

from nbcli.bayes.bernoulli import Bernoulli
from nbcli.bayes.complement import Complement
from nbcli.bayes.multinomial import Categorical, Multinomial
from nbcli.bayes.shares import Shares
from nbcli.bayes.weighted import Weighted

COUNTING: dict[str, type[Multinomial]] = {
    "multinomial": Multinomial,
    "complement": Complement,
    "bernoulli": Bernoulli,
    "categorical": Categorical,
    "weighted": Weighted,
    "tabular": Shares,
}


def traits(variant: str | None) -> type[Multinomial]:
    """Return the class that says how a variant behaves. Any other behaves as a multinomial."""
    return COUNTING.get(variant or "", Multinomial)
