"""The textbook variants and the metrics against scikit-learn's."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics, naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import nbcli
from nbcli.bayes.metrics import stratified_folds
from tests.support import generated_rows, generated_texts, write

THEIRS = {
    "multinomial": naive_bayes.MultinomialNB,
    "complement": naive_bayes.ComplementNB,
    "bernoulli": naive_bayes.BernoulliNB,
}
MODES = [(v, f) for v in ("multinomial", "complement") for f in ("counts", "binary", "tfidf")]


def log_scores(model, documents):
    return np.array(
        [list(one.log_scores.values()) for one in nbcli.classify_many(model, documents)]
    )


def close(expected):
    return approx(expected, abs=1e-9, rel=0)


@pytest.mark.parametrize(("classes", "alpha", "ngrams"), [(2, 1, 1), (3, 0.25, 2), (12, 3, 2)])
@pytest.mark.parametrize(("variant", "features"), [*MODES, ("bernoulli", "binary")])
def test_text_variants(variant, features, classes, alpha, ngrams):
    texts, labels = generated_texts(300, classes)
    unseen = generated_texts(200, classes, seed=1)[0]
    model = nbcli.train_texts(
        texts, labels, variant=variant, features=features, alpha=alpha, ngrams=ngrams
    )
    counter = (TfidfVectorizer if features == "tfidf" else CountVectorizer)(
        token_pattern=r"\w+", ngram_range=(1, ngrams), binary=features == "binary"
    )
    theirs = THEIRS[variant](alpha=alpha).fit(counter.fit_transform(texts), labels)
    assert log_scores(model, unseen) == close(
        theirs.predict_joint_log_proba(counter.transform(unseen))
    )


def columns(rows, *names):
    return [[row[name] for name in names] for row in rows]


def gaussian_scores(rows, labels, **options):
    values = columns(rows, "size", "mass")
    return naive_bayes.GaussianNB(**options).fit(values, labels).predict_joint_log_proba(values)


def categorical_scores(rows, labels):
    codes = OrdinalEncoder().fit_transform(columns(rows, "colour", "shape"))
    return naive_bayes.CategoricalNB().fit(codes, labels).predict_joint_log_proba(codes)


@pytest.mark.parametrize(
    ("kind", "variant", "theirs"),
    [("number", "gaussian", gaussian_scores), ("category", "categorical", categorical_scores)],
)
def test_table_variants(kind, variant, theirs):
    rows, labels = generated_rows(300, [kind])
    assert nbcli.train_texts(rows[:19], labels[:19]).variant == variant
    model = nbcli.train_texts(rows, labels, variant=variant)
    assert log_scores(model, rows) == close(theirs(rows, labels))


def test_mixed_is_the_sum_of_its_columns_with_one_prior():
    rows, labels = generated_rows(300, ["number", "category"])
    model = nbcli.train_texts(rows, labels, variant="mixed")
    both = gaussian_scores(rows, labels, var_smoothing=0) + categorical_scores(rows, labels)
    assert nbcli.train_texts(rows[:19], labels[:19]).variant == "mixed"
    assert log_scores(model, rows) == approx(both - model.totals.log_priors, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_folds(seed):
    labels = np.random.default_rng(seed).choice(4, 103, p=[0.5, 0.3, 0.1, 0.1])
    expected = np.empty(103, int)
    for fold, (_, tested) in enumerate(StratifiedKFold(2 + seed).split(labels, labels)):
        expected[tested] = fold
    assert stratified_folds(labels, 2 + seed).tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [2, 5])
def test_metrics(classes):
    texts, labels = generated_texts(400, classes)
    write("rows.csv", "label,text\n" + "".join(map("{},{}\n".format, labels, texts)))
    ours = nbcli.cross_validate("rows.csv", 4, variant="multinomial")
    pipeline = make_pipeline(CountVectorizer(token_pattern=r"\w+"), naive_bayes.MultinomialNB())
    shares = cross_val_predict(pipeline, texts, labels, cv=4, method="predict_proba")
    said = np.unique(labels)[shares.argmax(axis=1)]
    assert 0 < ours.errors == (said != labels).sum()
    assert ours.accuracy == approx(metrics.accuracy_score(labels, said))
    assert ours.log_loss == approx(metrics.log_loss(labels, shares))
    assert ours.auc == (
        approx(metrics.roc_auc_score(labels, shares[:, 1])) if classes == 2 else None
    )
    theirs = np.transpose(metrics.precision_recall_fscore_support(labels, said, average=None))[
        :, [3, 0, 1, 2]
    ]
    assert np.array(list(ours.classes.values())) == approx(theirs)
    matrix = [[row.get(label, 0) for label in ours.classes] for row in ours.confusion.values()]
    assert matrix == metrics.confusion_matrix(labels, said).tolist()
    confidence, wrong = shares.max(axis=1), said != labels
    gaps = np.bincount(np.ceil(confidence * 15).astype(int), confidence - ~wrong)
    assert ours.calibration_error == approx(np.abs(gaps).sum() / 400)
    assert ours.most_confidently_wrong[0].source == f"rows.csv:{(confidence * wrong).argmax() + 2}"
    assert ours.thresholds[2][1:3] == ((confidence < 0.9).sum(), (wrong & (confidence < 0.9)).sum())
