pipeline:
  lighting: {use: test_wrap, amount: 0.25}
output: {size: [8, 4]}
