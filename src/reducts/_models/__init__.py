"""Models that a person can read: rules and scorecards. Learning, saving and applying them.

`induction` and `scorecard` are the entry points. The learners work on codes, with the conditions of
`candidates` and the sets of rows in `space`, and `wording` restates their results in the user's
values.

- Rule lists come from `rule_list`, which draws on `risk_list` and `covering`. The other kinds of
  rules come from `exact` and `domlem`.
- Scorecards come from `card_learner` and the other modules named `card_`.

Both kinds of model are a `predictor`. To score new rows, `matching` finds the conditions that hold,
and `deciding` or `card_model` turns those into a prediction. `sql` does the same in a query.
"""
