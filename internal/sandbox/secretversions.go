package sandbox

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"

	secretmanager "google.golang.org/api/secretmanager/v1"
)

const (
	versionEnabled   = "ENABLED"
	versionDisabled  = "DISABLED"
	versionDestroyed = "DESTROYED"
	maxSecretPayload = 64 << 10
)

type secretVersion struct {
	resource *secretmanager.SecretVersion
	data     []byte
}

// version finds a number or an alias, or returns nil. "latest" is the newest
// version in whatever state, not the newest that is enabled.
func (s *secret) version(id string) *secretVersion {
	id = cmp.Or(s.resource.VersionAliases[id], id)
	n, _ := strconv.Atoi(id) // anything else is 0, which no version has
	if id == "latest" {
		n = len(s.versions)
	}
	if n < 1 || n > len(s.versions) {
		return nil
	}
	return s.versions[n-1]
}

func findVersion(c *call) (*secretVersion, error) {
	name, id := c.project.secretName(c.PathValue("secret")), c.PathValue("version")
	s := c.project.secrets[c.PathValue("secret")]
	if s == nil || len(s.versions) == 0 {
		return nil, notFound("Secret [%s] not found or has no versions.", name)
	}
	if v := s.version(id); v != nil {
		return v, nil
	}
	return nil, notFound("Secret Version [%s/versions/%s] not found.", name, id)
}

func (v *secretVersion) wrongState() error {
	return invalid("Secret Version [%s] is in %s state.", v.resource.Name, v.resource.State).
		withCode("FAILED_PRECONDITION").withReason("failedPrecondition")
}

func crc32c(data []byte) int64 {
	return int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

// decodeBytes takes either base64 alphabet, padded or not, as Google's JSON does.
func decodeBytes(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
}

func addVersion(c *call, s *secret, request *secretmanager.AddSecretVersionRequest) (any, error) {
	if request.Payload == nil || request.Payload.Data == "" {
		return nil, invalid("Field [payload] is required.")
	}
	data, err := decodeBytes(request.Payload.Data)
	checksum := request.Payload.DataCrc32c
	switch {
	case err != nil:
		return nil, invalid("Invalid value at 'payload.data' (TYPE_BYTES), Base64 decoding failed.")
	case len(data) > maxSecretPayload:
		return nil, invalid("Secret Payload must be at most %d bytes.", maxSecretPayload)
	case checksum != 0 && checksum != crc32c(data):
		return nil, invalid("Checksum mismatch for the secret payload.")
	}
	v := &secretVersion{data: data, resource: &secretmanager.SecretVersion{
		Name:       fmt.Sprintf("%s/versions/%d", s.resource.Name, len(s.versions)+1),
		State:      versionEnabled,
		CreateTime: timestamp(),
		Etag:       workloadEtag(),

		ClientSpecifiedPayloadChecksum: checksum != 0,
	}}
	s.versions = append(s.versions, v)
	return v.resource, nil
}

func listVersions(c *call, s *secret) (any, error) {
	filter := strings.ToUpper(c.query.Get("filter"))
	if !matches(`(STATE[:=](ENABLED|DISABLED|DESTROYED))?`, filter) {
		return nil, failure(http.StatusNotImplemented, "The sandbox does not model the filter %q.", c.query.Get("filter"))
	}
	list := secretmanager.ListSecretVersionsResponse{}
	for _, v := range slices.Backward(s.versions) {
		if filter == "" || strings.HasSuffix(filter, v.resource.State) {
			list.Versions = append(list.Versions, v.resource)
		}
	}
	if filter == "" { // the API does not count what it filters
		list.TotalSize = int64(len(list.Versions))
	}
	return list, nil
}

func getVersion(_ *call, v *secretVersion) (any, error) {
	return v.resource, nil
}

func accessVersion(_ *call, v *secretVersion) (any, error) {
	if v.resource.State != versionEnabled {
		return nil, v.wrongState()
	}
	return secretmanager.AccessSecretVersionResponse{
		Name:    v.resource.Name,
		Payload: &secretmanager.SecretPayload{Data: base64.StdEncoding.EncodeToString(v.data), DataCrc32c: crc32c(v.data)},
	}, nil
}

func moveVersionTo(state string) func(*call, *secretVersion) (any, error) {
	return func(c *call, v *secretVersion) (any, error) {
		switch v.resource.State {
		case versionDestroyed:
			return nil, v.wrongState()
		case state:
			c.changesNothing()
			return v.resource, nil
		}
		v.resource.State, v.resource.Etag = state, workloadEtag()
		if state == versionDestroyed {
			v.resource.DestroyTime, v.data = timestamp(), nil
		}
		return v.resource, nil
	}
}
