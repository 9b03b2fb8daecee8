package lists

import (
	"reflect"
	"strings"
	"testing"
)

func TestResultsKeepTheOrderAndAreNilWhenEmpty(t *testing.T) {
	items := []string{"b", "a", "b", "c"}
	for name, test := range map[string]struct{ got, want []string }{
		"map":          {Map(items, strings.ToUpper), []string{"B", "A", "B", "C"}},
		"map of none":  {Map([]string{}, strings.ToUpper), nil},
		"filter":       {Filter(items, func(item string) bool { return item < "c" }), []string{"b", "a", "b"}},
		"without":      {Without(items, []string{"b"}), []string{"a", "c"}},
		"without all":  {Without(items, items), nil},
		"distinct":     {Distinct(items), []string{"b", "a", "c"}},
		"the argument": {items, []string{"b", "a", "b", "c"}},
	} {
		if !reflect.DeepEqual(test.got, test.want) {
			t.Errorf("%s: got %#v, want %#v", name, test.got, test.want)
		}
	}
}

func TestContainsAny(t *testing.T) {
	if items := []int{1, 2}; !ContainsAny(items, []int{3, 2}) || ContainsAny(items, []int{3}) || ContainsAny(items, nil) {
		t.Error("it must hold only where an item is wanted")
	}
}
