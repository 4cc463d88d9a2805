"""These functions say how well a model, or a way of training, does on labelled documents."""

from typing import Unpack

from nbcli.api.models import TrainOptions
from nbcli.api.pooling import listed, read_pool, tell_of_pool
from nbcli.errors import OptionError
from nbcli.model import evaluate as evaluation
from nbcli.model import splits
from nbcli.model.choice import Recipe, choose
from nbcli.model.corpus import Corpus, Spool
from nbcli.model.evaluate import Evaluation
from nbcli.model.model import Model
from nbcli.model.priors import Priors, with_priors
from nbcli.read.input import Input, Options, Sources


def evaluate(
    model: Model,
    sources: Sources = (),
    *,
    top: int = 10,
    priors: Priors = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Test a model. The `top` most confidently wrong documents are named."""
    with Input(options, sources, job="train") as given, Spool() as spool:
        corpus = Corpus(given, model.settings, spool, at_once=model.batch_documents, describes=True)
        result = evaluation.assess(with_priors(model, priors), corpus, top)
    given.notices.tell()
    return result


def cross_validate(
    sources: Sources = (),
    folds: int = 5,
    *,
    hold_out: float | None = None,
    top: int = 10,
    priors: Priors = None,
    **options: Unpack[TrainOptions],
) -> Evaluation:
    """Test a way of training by stratified folds or, with `hold_out`, on the latest share."""
    if folds < 2:
        raise OptionError(f"--folds cannot be {folds}; give a number from 2 up")
    if hold_out is not None and not 0 < hold_out < 1:
        raise OptionError(f"--hold-out cannot be {hold_out:g}; give a share, such as 0.25")
    recipe, unlabelled = Recipe.take_from(options), listed(options.pop("unlabelled", None))
    split = splits.Folds(folds) if hold_out is None else splits.Latest(hold_out)
    with Input(options, sources, job="train") as given, Spool() as spool:
        choice = choose(recipe, given.peek(), has_pool=bool(unlabelled))
        corpus = Corpus(given, choice.settings, spool, describes=True)
        read_pool(corpus, unlabelled, options)
        result, last_model = evaluation.cross_validate(corpus, split, top, priors)
    for note in choice.notes:
        given.listener.note(note)
    tell_of_pool(last_model, given, was_asked=bool(unlabelled))
    given.notices.tell()
    return result
