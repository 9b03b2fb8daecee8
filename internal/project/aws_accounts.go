package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// The account, region and partition that a resource lies in.

// These holes are filled by signing in, not by a plan.
const (
	accountHole partialString = holeStart + "account" + holeEnd
	regionHole  partialString = holeStart + "region" + holeEnd
)

// arn is the parts of an Amazon Resource Name. It is zero for any other text.
type arn struct{ region, account, resource partialString }

func parseARN(text partialString) arn {
	parts := strings.SplitN(string(text), ":", 6)
	if len(parts) < 6 || parts[0] != "arn" {
		return arn{}
	}
	return arn{partialString(parts[3]), partialString(parts[4]), partialString(parts[5])}
}

// shortName gives NAME for KIND/NAME at the end of an ARN, and any other text as it is.
func shortName(text partialString) partialString {
	return text[strings.LastIndex(string(text), "/")+1:]
}

type partition struct{ regionPrefix, name, domain string }

var partitions = []partition{
	{"cn-", "aws-cn", "amazonaws.com.cn"}, {"us-gov-", "aws-us-gov", "amazonaws.com"}, {"eusc-", "aws-eusc", "amazonaws.eu"},
	{"us-iso-", "aws-iso", "c2s.ic.gov"}, {"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
	{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"}, {"us-isof-", "aws-iso-f", "csp.hci.ic.gov"}, {"", "aws", "amazonaws.com"},
}

func partitionOf(region partialString) partition {
	return partitions[slices.IndexFunc(partitions, func(p partition) bool { return strings.HasPrefix(string(region), p.regionPrefix) })]
}

// awsProviderKey names the aws provider of a resource, or the one that an unread module is given.
func (r resourceInstance) awsProviderKey() string {
	if r.block.kind != "module" {
		return providerKey(r.block)
	}
	return r.block.passedProvider("aws")
}

// awsRegion heeds the region argument that resources have since version 6 of the provider.
func (r resourceInstance) awsRegion() partialString {
	if own := r.attr("region"); own != "" {
		return own
	}
	return partialOf(r.scope.providerDefault(r.awsProviderKey(), "region", cmp.Or(r.scope.awsRegion, string(regionHole))))
}

// awsAccount is that of the credentials, unless the resource's provider signs in otherwise than the default one.
func (r resourceInstance) awsAccount() partialString {
	signedIn, main := cmp.Or(partialString(r.scope.awsAccount), accountHole), awsProviderBlock(r.scope.root.tree.module)
	s, provider, key := r.scope.provider(r.awsProviderKey())
	if provider == main || (provider.kind == "" && key == "aws") {
		return signedIn
	}
	return partialOf(s.once("account of "+key, func() cty.Value {
		own, mains := awsIdentityOf(s.body(provider, nil)), awsIdentityOf(s.root.body(main, nil))
		switch account := parseARN(own.role).account; {
		case own == mains && !(own.role + own.profile + own.key).isComputed():
			return signedIn.value()
		case account != "":
			return account.value()
		}
		return hole(computedHole + "account of " + key).value()
	}))
}

// awsIdentity is what decides the account in a provider block.
type awsIdentity struct{ role, profile, key partialString }

func awsIdentityOf(config cty.Value) awsIdentity {
	identity := awsIdentity{profile: digPartial(config, "profile"), key: digPartial(config, "access_key")}
	for _, role := range slices.Concat(dig(config, "assume_role_with_web_identity", "role_arn"), dig(config, "assume_role", "role_arn")) {
		identity.role = cmp.Or(partialOf(role), identity.role)
	}
	return identity
}

func (r resourceInstance) awsPartition() (name, domain partialString) {
	region := r.awsRegion()
	if !region.isKnown() {
		return hole("partition"), hole("domain")
	}
	p := partitionOf(region)
	return partialString(p.name), partialString(p.domain)
}

func (r resourceInstance) arn(service, resource partialString) partialString {
	name, _ := r.awsPartition()
	return "arn:" + name + ":" + service + ":" + r.awsRegion() + ":" + r.awsAccount() + ":" + resource
}
