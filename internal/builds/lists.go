package builds

import "slices"

func filter[T any](items []T, passes func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func without(items, unwanted []string) []string {
	return filter(items, func(item string) bool { return !slices.Contains(unwanted, item) })
}

func containsAny(items, wanted []string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return slices.Contains(wanted, item) })
}

// unique drops repeats and keeps the order.
func unique(items []string) []string {
	seen := map[string]bool{}
	return filter(items, func(item string) bool {
		isNew := !seen[item]
		seen[item] = true
		return isNew
	})
}

// highest keeps the items with the highest score.
func highest[T any](items []T, score func(T) int) (best []T, top int) {
	for _, item := range items {
		switch points := score(item); {
		case best == nil || points > top:
			best, top = []T{item}, points
		case points == top:
			best = append(best, item)
		}
	}
	return best, top
}
