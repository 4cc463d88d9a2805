"""Log-loss and errors on public tables, beside logistic regression and gradient boosting,
then the accuracy of a few labelled texts beside idle columns.
"""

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
DRAWS = 6


def load(corpora, file, label):
    import pandas
    from sklearn.datasets import load_digits

    frame = (
        pandas.read_csv(corpora / "tabular" / file) if file else load_digits(as_frame=True).frame
    )
    return frame.assign(fold=np.arange(len(frame)) % 4).dropna(subset=label)


def ours(train, test, label, copies=1):
    train.loc[train.index.repeat(copies)].to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    model = nbcli.train("train.csv", label_column=label)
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


def idle_columns(corpora):
    """Print the accuracy and mean confidence of a few labelled tickets beside random columns."""
    import pandas

    tickets = pandas.read_csv(corpora / "text/banking77/train.csv")
    heading("Labelled tickets: right (claimed)", *BESIDE_TEXT)
    for labelled in (10, 30, 60, 100):
        cells = []
        for add_columns in BESIDE_TEXT.values():
            right, claimed = [], []
            for seed in range(DRAWS):
                chance = np.random.default_rng(seed)
                classes = chance.choice(tickets.label.unique(), 10, replace=False)
                frame = tickets[tickets.label.isin(classes)].sample(frac=1, random_state=seed)
                frame = frame.assign(**add_columns(frame.label.to_numpy(), chance))
                frame[:labelled].to_csv("train.csv", index=False)
                frame[-500:].to_csv("test.csv", index=False)
                verdicts = list(nbcli.classify_files(nbcli.train("train.csv"), "test.csv"))
                right += list(frame.label[-500:] == [verdict.label for verdict in verdicts])
                claimed += [verdict.confidence for verdict in verdicts]
            cells.append(f"{np.mean(right):.0%} ({np.mean(claimed):.0%})")
        row(labelled, *cells)


def three_random(labels, chance):
    return {
        "Channel": chance.choice(["email", "chat", "phone", "web"], len(labels)),
        "Agent": chance.choice(["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus"], len(labels)),
        "Minutes": chance.integers(1, 90, len(labels)),
    }


def twenty_random(labels, chance):
    names = [first + second for first in "bcdfghjk" for second in "aeiou"]
    columns = {}
    for number, values in enumerate((2, 3, 5, 8, 40) * 2):
        columns[f"kind {number}"] = chance.choice(names[:values], len(labels))
        columns[f"size {number}"] = chance.normal(50, 20, len(labels)).round(number % 3)
    return columns


def one_telling(labels, chance):
    """Add a column that names the class in nine rows of ten to the three random ones."""
    teams = np.where(chance.random(len(labels)) < 0.9, labels, chance.permutation(labels))
    return three_random(labels, chance) | {"Team": teams}


BESIDE_TEXT = {
    "text alone": lambda labels, chance: {},
    "3 random columns": three_random,
    "20 random columns": twenty_random,
    "3 random, 1 telling": one_telling,
}


def main():
    given = arguments(__doc__, ("--alone", "leave out the other classifiers"))
    files = [f"tabular/{file}" for file, _, _ in TABLES.values() if file]
    require(given.corpora, [*files, "text/banking77/train.csv"], modules=["sklearn", "pandas"])
    with workplace(given.keep):
        others = [] if given.alone else ["logistic regression", "gradient boosting"]
        heading(
            "Log-loss (errors)",
            "nbcli",
            "rows doubled",
            "rows tripled",
            *others,
            "nbcli wrong at 0.99",
        )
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
                repeated = [ours(train, test, label, copies) for copies in (1, 2, 3)]
                found.append([*repeated, *(peers(*plain, label) if others else ())])
            shares, truth = (
                [np.concatenate(folds) for folds in zip(*found, strict=True)],
                np.array(truth),
            )
            is_sure = shares[0].max(axis=1) >= 0.99
            wrong = (is_sure & (shares[0].argmax(axis=1) != truth)).sum()
            row(
                name,
                *(summary(answers, truth) for answers in shares),
                f"{wrong} of {is_sure.sum():,}",
            )
        if re.search(given.only, "idle columns"):
            idle_columns(given.corpora)


if __name__ == "__main__":
    main()
