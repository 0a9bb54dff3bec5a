package triggers

// Parse lets a benchmark make events as a POST does.
var Parse = parse
