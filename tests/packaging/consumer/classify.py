import sys

import numpy as np

import tensord
from tensord import ops


def main(address: str, model_file: str, images: str, labels: str) -> None:
    with tensord.Client(address) as client, client.create_session() as session:
        model = session.load_model(model_file)
        digits = ops.argmax(model(np.load(images)), axis=1)
        print(ops.sum(digits == np.load(labels)).numpy(), "right")


if __name__ == "__main__":
    main(*sys.argv[1:])
