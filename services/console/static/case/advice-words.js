// What each advised action is called.

export const ACTIONS = {
  test: "Test next",
  wait: "Wait for results",
  stop: "Stop testing",
  drop: "Drop this line",
  resolve: "Resolve this first",
};
