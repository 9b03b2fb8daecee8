package project

import (
	"reflect"
	"slices"
)

// Identity is as whom a provider or a backend acts. Only the part for its own cloud is set.
type Identity struct {
	google Login
	aws    AWSLogin
}

// ActsAs is the provider's identity.
func (p Provider) ActsAs() Identity { return Identity{p.Login, p.AWS} }

// ActsAs is the backend's identity.
func (b Backend) ActsAs() Identity { return Identity{b.Login, b.AWS} }

// Equal holds where every setting is the same.
func (i Identity) Equal(other Identity) bool { return reflect.DeepEqual(i, other) }

// IsSameCaller leaves out the settings that do not decide who signs in, such as the region.
func (i Identity) IsSameCaller(other Identity) bool {
	a, b := i.aws, other.aws
	return reflect.DeepEqual(i.google, other.google) && a.Profile == b.Profile && a.AccessKey == b.AccessKey && reflect.DeepEqual(a.Roles, b.Roles)
}

// NamesLogin is false for a block that takes the credentials which the environment has.
func (i Identity) NamesLogin() bool { return i.aws.Profile+i.aws.AccessKey != "" }

// Files lists the settings that may name a file of credentials. Some may hold the secret itself instead.
func (i Identity) Files() []string {
	return slices.Concat([]string{i.google.Credentials, i.google.AccessToken, i.aws.WebIdentity.TokenFile}, i.aws.KeyFiles, i.aws.ConfigFiles)
}
