"""python -m benchmarks [SECTION ...]"""

import argparse
from functools import partial
from pathlib import Path

import reducts

from . import (
    accuracy,
    claims,
    cliffs,
    cluster,
    core,
    cores,
    features,
    jobs,
    models,
    new_rows,
    rules,
    selection,
    similarity,
    tables,
)
from .timing import Section, machine, timed

SECTIONS = {
    run.__name__: run
    for run in (
        *(selection.selection, selection.selection_others, selection.selection_speed),
        *(claims.false_alarms, claims.extra_columns, claims.counted_rows),
        *(models.ranking_models, models.shuffled_models, models.continuous_models),
        *(rules.rule_peers, rules.rule_trees, rules.rule_orders, rules.rule_scoring),
        *(new_rows.batches, new_rows.scoring_files),
        *(similarity.similarity, similarity.similarity_tall, similarity.similarity_accuracy),
        *(core.reducers, core.small_tables, core.counting, core.hashing, core.dominance),
        *(core.scaling, core.shapes, cliffs.cliffs, cliffs.tall_memory),
        *(cores.cores, cores.exact_rule_scaling),
        core.torch_cpu,
        *(
            features.interfaces,
            jobs.whole_job,
            features.exact,
            features.incremental,
            features.rankers,
        ),
        *(cluster.cluster, cluster.shards, cluster.parquet, accuracy.accuracy, features.stability),
    )
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}")
    parser.add_argument("--data", type=Path, default=tables.DATA, help="a folder of CSVs")
    parser.add_argument("--scikit-rough", metavar="PYTHON", help="an interpreter that has it")
    parser.add_argument("--frlearn", metavar="PYTHON", help="one that has fuzzy-rough-learn")
    parser.add_argument("--rscript", metavar="RSCRIPT", help="an Rscript that has praznik")
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {unknown.pop()}")
    # All sections meet a process that has switched to Numba, whichever of them runs first.
    timed(partial(reducts.fsdh, *reducts.datasets.make_nominal(1_000_000, 50)), budget=3)
    runs = {"machine": lambda out, _: out.text(f"Measured on: {machine()}.")}
    for name, run in (
        runs | {name: SECTIONS[name] for name in options.sections or SECTIONS}
    ).items():
        print(f"\n## {name}")
        run(section := Section(), options)
        if options.write:
            section.write("benchmarks.md", name)


if __name__ == "__main__":
    main()
