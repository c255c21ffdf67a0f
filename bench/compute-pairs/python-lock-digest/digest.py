"""Cuts proteins as trypsin does, and counts the peptides by their mass."""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

MASSES = (57.02, 71.04, 87.03, 97.05, 99.07, 113.08, 115.03, 128.09, 129.04, 156.1)
MASS = dict(zip("GASPVLDKER", MASSES, strict=True))
PROTEINS, LENGTH = 16000, 400


def proteome() -> list[str]:
    source = random.Random(6)
    return ["".join(source.choices(list(MASS), k=LENGTH)) for _ in range(PROTEINS)]


def digest(proteins: list[str]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for protein in proteins:
        pieces = [0.0]
        for i, residue in enumerate(protein):
            pieces[-1] += MASS[residue]
            if residue in "KR" and protein[i + 1 : i + 2] != "P":
                pieces.append(0.0)
        for missed in range(4):
            for start in range(len(pieces) - missed):
                counts[round(sum(pieces[start : start + missed + 1]) + 18.01)] += 1
    return counts


def main() -> None:
    proteins = proteome()
    executor = ThreadPoolExecutor if sys.argv[1] == "before" else ProcessPoolExecutor
    with executor(2) as pool:
        counts = sum(pool.map(digest, [proteins[::2], proteins[1::2]]), Counter())
    print(f"{counts.total()} peptides with {len(counts)} masses")


if __name__ == "__main__":
    main()
