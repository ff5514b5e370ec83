"""Table 7's question, put to the robust model. This study is ours, not the paper's."""
