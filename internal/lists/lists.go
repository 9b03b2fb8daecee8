// Package lists has what the slices package lacks. No function changes its
// argument, and each gives nil for an empty result.
package lists

import (
	"cmp"
	"slices"
)

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	var converted []U
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Filter keeps the items that pass.
func Filter[T any](items []T, passes func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Without drops the unwanted items.
func Without[T comparable](items, unwanted []T) []T {
	return Filter(items, func(item T) bool { return !slices.Contains(unwanted, item) })
}

// Distinct drops repeats and keeps the order.
func Distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return Filter(items, func(item T) bool {
		isNew := !seen[item]
		seen[item] = true
		return isNew
	})
}

// SortedDistinct drops repeats and sorts the rest.
func SortedDistinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// ContainsAny reports whether one of the items is wanted.
func ContainsAny[T comparable](items, wanted []T) bool {
	return slices.ContainsFunc(items, func(item T) bool { return slices.Contains(wanted, item) })
}
