"""Log-loss and errors on public tables, beside logistic regression and gradient boosting."""

import re

import numpy as np

import nbcli
from benchmarks.harness import arguments, heading, require, row, workplace

# Each table's file, its label column, and the columns that the peers cannot take as they are.
TABLES = {
    "Titanic": ("titanic.csv", "survived", ["name", "ticket", "cabin"]),
    "taxis": ("taxis.csv", "payment", ["pickup", "dropoff"]),
    "breast cancer": ("breast_cancer.csv", "class", []),
    "mushrooms": ("mushrooms.csv", "type", []),
    "house votes": ("house-votes-84.data", "Class", []),
    "penguins": ("penguins.csv", "species", []),
    "digits": (None, "target", []),
    "wine": ("wine.csv", "class", []),
    "iris": ("iris.csv", "class", []),
}


def load(corpora, file, label):
    import pandas
    from sklearn.datasets import load_digits

    frame = (
        pandas.read_csv(corpora / "tabular" / file) if file else load_digits(as_frame=True).frame
    )
    return frame.assign(fold=np.arange(len(frame)) % 4).dropna(subset=label)


def ours(train, test, label, **options):
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    model = nbcli.train("train.csv", label_column=label, **options)
    return np.array([list(v.posteriors.values()) for v in nbcli.classify_files(model, "test.csv")])


def peers(train, test, label):
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    for classifier in (LogisticRegression(max_iter=2000), HistGradientBoostingClassifier()):
        numbers = make_pipeline(SimpleImputer(), StandardScaler())
        categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")), remainder=categories
        )
        model = make_pipeline(columns, classifier)
        model.fit(train.drop(columns=label), train[label].astype(str))
        yield model.predict_proba(test.drop(columns=label))


def summary(shares, truth):
    loss = -np.log(shares[np.arange(len(truth)), truth].clip(1e-15)).mean()
    return f"{loss:.3f} ({(shares.argmax(axis=1) != truth).sum()})"


def main():
    given = arguments(__doc__, ("--alone", "leave out the other classifiers"))
    files = [f"tabular/{file}" for file, _, _ in TABLES.values() if file]
    require(given.corpora, files, modules=["sklearn", "pandas"])
    with workplace(given.keep):
        others = [] if given.alone else ["logistic regression", "gradient boosting"]
        heading("Log-loss (errors)", "nbcli", *others, "nbcli wrong at 0.99")
        for name, (file, label, unused) in TABLES.items():
            if not re.search(given.only, name):
                continue
            frame, found, truth = load(given.corpora, file, label), [], []
            classes = np.unique(frame[label].astype(str))
            for fold in range(4):
                train, test = (
                    frame[(frame.fold == fold) == t].drop(columns="fold") for t in (0, 1)
                )
                truth += classes.searchsorted(test[label].astype(str)).tolist()
                plain = [part.drop(columns=unused) for part in (train, test)]
                found.append([ours(train, test, label), *(peers(*plain, label) if others else ())])
            shares, truth = (
                [np.concatenate(own) for own in zip(*found, strict=True)],
                np.array(truth),
            )
            is_sure = shares[0].max(axis=1) >= 0.99
            wrong = (is_sure & (shares[0].argmax(axis=1) != truth)).sum()
            row(name, *(summary(own, truth) for own in shares), f"{wrong} of {is_sure.sum():,}")


if __name__ == "__main__":
    main()
