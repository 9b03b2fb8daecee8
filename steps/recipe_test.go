package steps

import (
	"strings"
	"testing"
)

func TestKeepsStockImage(t *testing.T) {
	for _, test := range []struct {
		placeholder            string
		isLive, isAsked, keeps bool
	}{
		{"nginx:1.27", true, false, true},
		{"nginx:1.27", true, true, false},
		{"nginx:1.27", false, false, false},
		{"gcr.io/cloudrun/hello", true, false, false},
		{"", true, false, false},
	} {
		if got := keepsStockImage(test.placeholder, test.isLive, test.isAsked); got != test.keeps {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestWhereTheyDiffer(t *testing.T) {
	for _, test := range [][4]string{
		{"envs blue app", "envs green app", "blue", "green"},
		{"eu west tfvars", "us east tfvars", "eu-west", "us-east"},
		{"infra", "infra honban", "", "honban"},
		{"a b", "a b", "", ""},
	} {
		if a, b := whereTheyDiffer(strings.Fields(test[0]), strings.Fields(test[1])); a != test[2] || b != test[3] {
			t.Errorf("%q: got %q and %q", test, a, b)
		}
	}
}
