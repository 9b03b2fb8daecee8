package ship

import (
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

func TestWhenAnImageInTheRegistryIsBuiltAgain(t *testing.T) {
	crashed, denied := &runner.Failure{ID: "run-container-failed"}, &runner.Failure{ID: "run-secret-denied"}
	for name, c := range map[string]struct {
		origin       imageOrigin
		use          imageUse
		canAsk, want bool
	}{
		"a resume with other source":                {origin: pushedFromOtherSource, want: true},
		"also once its own service has come up":     {origin: pushedFromOtherSource, use: imageUse{hasServed: true}, want: true},
		"a resume with the same source":             {origin: pushedFromThisSource, use: imageUse{failure: crashed}, canAsk: true},
		"it serves":                                 {origin: pushedFromOtherSource, use: imageUse{serves: true}, canAsk: true},
		"it was approved for a live service":        {origin: pushedFromOtherSource, use: imageUse{wouldReplace: true}},
		"unless a person is there":                  {origin: pushedFromOtherSource, use: imageUse{wouldReplace: true}, canAsk: true, want: true},
		"or it has failed there":                    {origin: pushedFromOtherSource, use: imageUse{wouldReplace: true, failure: crashed}, want: true},
		"somebody else's, where a setting is wrong": {origin: pushedElsewhere, use: imageUse{failure: denied}, canAsk: true},
		"somebody else's":                           {origin: pushedElsewhere, canAsk: true},
		"somebody else's, which does not start":     {origin: pushedElsewhere, use: imageUse{failure: crashed}},
		"the same, with a person to ask":            {origin: pushedElsewhere, use: imageUse{failure: crashed}, canAsk: true, want: true},
		"the same, of a service that has served":    {origin: pushedElsewhere, use: imageUse{failure: crashed, hasServed: true}, canAsk: true},
	} {
		if why := whyRebuild(c.origin, c.use, c.canAsk); (why != "") != c.want {
			t.Errorf("%s: the reason is %q", name, why)
		}
	}
}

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

func TestOnlyAVersionIsPromotedAsItIs(t *testing.T) {
	for _, c := range []struct {
		tag                       string
		isChosen, isGiven, moving bool
	}{
		{"latest", false, false, true}, {"latest", false, true, true}, {"main", false, false, true}, {"v1", true, false, true},
		{"v1.4.0", false, false, false}, {"9f86d08", false, false, false}, {"spring", false, true, false},
	} {
		if got := isMovingTag(c.tag, c.isChosen, c.isGiven); got != c.moving {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
