"""classify.py N: trains and scores a classifier on N short texts."""

import random
import sys

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

chance = random.Random(1)
labels = [chance.randrange(4) for _ in range(int(sys.argv[1]))]
texts = [
    " ".join(f"w{int(50_000 ** chance.random()) + label}" for _ in range(40)) for label in labels
]
train, test, train_labels, test_labels = train_test_split(texts, labels, random_state=1)
model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), SGDClassifier(random_state=1))
print(model.fit(train, train_labels).score(test, test_labels))
