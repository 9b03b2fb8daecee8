package resources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Located has the recorded values that tell what an object is called, where it lies, and what it holds.
type Located struct {
	ID, Name, Bucket, Key, Region, ARN string
	Versioning                         []struct{ Enabled bool }
}

// Locate reads them.
func Locate(values json.RawMessage) (object Located) {
	_ = json.Unmarshal(values, &object) // an attribute of another type is none of these
	return object
}

// Place is the account and the region in the object's ARN.
func (o Located) Place() (account, region string) {
	if parts := strings.Split(o.ARN, ":"); len(parts) > 5 {
		return parts[4], cmp.Or(parts[3], o.Region)
	}
	return "", o.Region
}

// LiesWith holds for two objects in one account and region.
func (o Located) LiesWith(other Located) bool {
	account, region := o.Place()
	otherAccount, otherRegion := other.Place()
	return account == otherAccount && region == otherRegion
}

// BucketName is "" for a resource that is no bucket.
func BucketName(resourceType string, values json.RawMessage) string {
	if !IsBucket(resourceType) {
		return ""
	}
	return cmp.Or(Locate(values).Name, Locate(values).Bucket)
}

// TableName is "" for a resource that is no table.
func TableName(resourceType string, values json.RawMessage) string {
	if resourceType != "aws_dynamodb_table" {
		return ""
	}
	return Locate(values).Name
}

// Store is what a backend's state rests on.
type Store struct{ Type, Bucket, LockTable, KMSKey string }

// HasPart holds for the bucket and the lock table, and for their settings, grants and keys.
func (s Store) HasPart(resourceType string, values json.RawMessage) bool {
	var v struct {
		Name, ID, ARN, Role string
		HashKey             string `json:"hash_key"`
	}
	_ = json.Unmarshal(values, &v) // an attribute of another type names nothing
	switch {
	case resourceType == "aws_dynamodb_table":
		// By its key, it may lock the state of a root that is not in this checkout.
		return v.HashKey == "LockID" || (s.LockTable != "" && slices.Contains([]string{v.Name, v.ARN}, s.LockTable))
	case s.Bucket == "":
		return false
	case BucketName(resourceType, values) != "":
		return BucketName(resourceType, values) == s.Bucket
	case IsSettingOf(s.Bucket, resourceType, values):
		return true
	case resourceType == "google_project":
		return s.Type == "gcs" // the bucket may lie in it
	case s.KMSKey == "":
		return false
	case strings.HasPrefix(resourceType, "google_project_iam_"):
		return v.Role == "roles/cloudkms.cryptoKeyEncrypterDecrypter" // which Cloud Storage needs on the key
	}
	// The key, its ring and its alias are a part of its name, and a grant has all of that.
	return IsAboutKey(resourceType) && ((v.ID != "" && strings.Contains(s.KMSKey, v.ID)) || bytes.Contains(values, []byte(s.KMSKey)))
}

// IsSettingOf holds for a bucket's policy, versioning and the like.
func IsSettingOf(bucket, resourceType string, values json.RawMessage) bool {
	isSetting := hasPrefix(resourceType, "aws_s3_bucket_", "google_storage_bucket_") && !strings.HasSuffix(resourceType, "_object")
	return isSetting && bucket != "" && strings.TrimPrefix(Locate(values).Bucket, "b/") == bucket
}

// KeepsOldVersions holds for a bucket in which Terraform deletes only an object's live version.
func KeepsOldVersions(resourceType string, values json.RawMessage) bool {
	versioning := Locate(values).Versioning
	return resourceType == "google_storage_bucket" && len(versioning) > 0 && versioning[0].Enabled
}

// LacksURL holds for a service that has never served.
func LacksURL(resourceType string, values json.RawMessage) bool {
	var service struct {
		URI    string
		Status []struct{ URL string } // a v1 service's
	}
	return isRunService(resourceType) && json.Unmarshal(values, &service) == nil &&
		service.URI == "" && (len(service.Status) == 0 || service.Status[0].URL == "")
}
