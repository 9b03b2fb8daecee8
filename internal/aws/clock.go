package aws

import (
	"context"
	"time"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// watchClock adds the clock to the handling of a request.
func (a *Account) watchClock(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("CloudClock",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleDeserialize(ctx, in)
			if response, ok := out.RawResponse.(*smithyhttp.Response); ok {
				a.clock.Observe(response.Header.Get("Date"))
			}
			return out, metadata, err
		}), middleware.After)
}

// Now returns the time by the cloud's clock.
func (a *Account) Now() time.Time { return a.clock.Now() }
