import pickle
import subprocess
import sys

import numpy as np
import pandas
import polars
import pytest
from pytest import approx
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nbcli
from nbcli.sklearn import NaiveBayes
from tests.support import generated_rows, generated_texts

TEXTS, LABELS = generated_texts(300)


@parametrize_with_checks([NaiveBayes()])
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check is skipped
    check(estimator)


def test_texts_give_what_the_api_gives():
    fitted, model = NaiveBayes().fit(TEXTS, LABELS), nbcli.train_texts(TEXTS, LABELS)
    expected = [list(one.posteriors.values()) for one in nbcli.classify_many(model, TEXTS)]
    for texts in (TEXTS, np.array(TEXTS), pandas.Series(TEXTS), polars.Series(TEXTS)):
        assert fitted.predict_proba(texts) == approx(np.array(expected))


def test_cross_validation_a_pipeline_a_search_cloning_and_pickling():
    assert cross_val_score(NaiveBayes(), TEXTS, LABELS).mean() > 0.7
    scaled = make_pipeline(StandardScaler(), NaiveBayes())
    assert cross_val_score(scaled, *load_iris(return_X_y=True)).mean() > 0.9
    shouted = make_pipeline(FunctionTransformer(np.char.upper), NaiveBayes("multinomial"))
    search = GridSearchCV(shouted, {"naivebayes__alpha": [1, 1e9]}).fit(TEXTS, LABELS)
    assert search.best_params_ == {"naivebayes__alpha": 1}
    copies = pickle.loads(pickle.dumps(search)), clone(search).fit(TEXTS, LABELS)
    assert all((copy.predict(TEXTS) == search.predict(TEXTS)).all() for copy in copies)


@pytest.mark.parametrize(
    "classes",
    [[2, 10, -1], [1.0, 2.0, 3.0], ["IT", "it", "unsure"], [True, False, True], ["", " a", "a"]],
)
def test_labels_keep_their_type_and_stay_apart(classes):
    labels = np.array([classes[int(label[-1])] for label in LABELS])
    fitted = NaiveBayes().fit(TEXTS, labels)
    said = fitted.predict(TEXTS)
    assert (said.dtype, fitted.classes_.tolist()) == (labels.dtype, sorted(set(classes)))
    assert (said == labels).mean() > 0.8


@pytest.mark.parametrize("library", [pandas, polars])
def test_frames_of_numbers_categories_and_text(library):
    rows, labels = generated_rows(200, ["number", "category", "text"])
    frame = library.DataFrame(rows)
    fitted = NaiveBayes().fit(frame, labels)
    assert (fitted.model_.variant, fitted.n_features_in_) == ("tabular", 5)
    assert fitted.score(frame, labels) > 0.8


@pytest.mark.parametrize("kinds", [(), ("number", "category")])
def test_partial_fit_ends_where_fit_does(kinds):
    documents, labels = generated_rows(150, kinds) if kinds else generated_texts(150)
    documents, labels = documents + documents[:30], labels + labels[:30]
    grown = NaiveBayes()
    for part in (slice(1), slice(1, 15), slice(15, 150), slice(150, None)):
        grown.partial_fit(documents[part], labels[part])
    whole = NaiveBayes().fit(documents, labels)
    assert grown.predict_proba(documents) == approx(whole.predict_proba(documents))


def test_a_class_that_is_promised_but_not_yet_seen():
    fitted = NaiveBayes().partial_fit(["free prize", "lunch"], [1, 0], classes=[0, 1, 2])
    assert fitted.predict_proba(["prize"])[0, 2] == 0


@pytest.mark.parametrize("variant", ["multinomial", "complement", "bernoulli"])
def test_counts_agree_with_scikit_learn(variant):
    counts = np.random.default_rng(0).poisson(0.8, (60, 7))
    labels, tested = np.arange(60) % 3, counts[:10].copy()
    counts[:, 4] = 0  # a word of the vocabulary that no training document has
    theirs = getattr(naive_bayes, f"{variant.title()}NB")(alpha=0.5).fit(counts, labels)
    ours = NaiveBayes(variant, alpha=0.5).fit(counts, labels)
    assert ours.predict_joint_log_proba(tested) == approx(theirs.predict_joint_log_proba(tested))


def test_priors():
    flowers, labels = load_iris(return_X_y=True)
    theirs = naive_bayes.GaussianNB(priors=[0.1, 0.1, 0.8]).fit(flowers, labels)
    ours = NaiveBayes("gaussian", priors={2: 0.8}).fit(flowers, labels)
    assert ours.predict_proba(flowers) == approx(theirs.predict_proba(flowers))


def test_priors_as_a_list_and_frames_in_place_of_arrays():
    flowers, labels = load_iris(return_X_y=True)
    ours = NaiveBayes("gaussian", priors=[0.1, 0.1, 0.8]).fit(pandas.DataFrame(flowers), labels)
    theirs = naive_bayes.GaussianNB(priors=[0.1, 0.1, 0.8]).fit(flowers, labels)
    assert ours.predict_proba(flowers) == approx(theirs.predict_proba(flowers))
    named = clone(ours).fit(pandas.DataFrame(flowers, columns=list("abcd")), labels)
    with pytest.warns(UserWarning, match="feature names"):
        assert named.predict_proba(flowers) == approx(theirs.predict_proba(flowers))


def test_only_this_module_imports_scikit_learn():
    script = "import sys; from nbcli import *; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
    script = "import sys; sys.modules['sklearn'] = None; import nbcli.sklearn"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "pip install" in said.splitlines()[-1]
