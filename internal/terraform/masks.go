package terraform

import (
	"encoding/json"
	"strings"
)

// Masks mirror After, with true at each value that is not known yet, and at each that is sensitive.
func (c Change) Masks() (unknown, sensitive json.RawMessage) {
	if c.change == nil {
		return nil, nil
	}
	return asJSON(c.change.AfterUnknown), asJSON(c.change.AfterSensitive)
}

// InstanceKeys is what ConfigAddress removes from an address.
func InstanceKeys(address string) string {
	return strings.Join(instanceKey.FindAllString(address, -1), "")
}
